package cluster

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SetMark sets an annotation of the Cluster, or removes it for "".
func (t *State) SetMark(key, value string) {
	if delete(t.Cluster.Annotations, key); value != "" {
		metav1.SetMetaDataAnnotation(&t.Cluster.ObjectMeta, key, value)
	}
}
