package topology

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Mark sets an annotation of the Cluster, or removes it for "".
func (t *Topology) Mark(key, value string) {
	if delete(t.Cluster.Annotations, key); value != "" {
		metav1.SetMetaDataAnnotation(&t.Cluster.ObjectMeta, key, value)
	}
}
