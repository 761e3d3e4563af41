package topology

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The Cluster's marks that concern its control plane.
const (
	// RedefinedAnnotation lists the domains whose nutanix block has changed, until their control-plane Machines have followed.
	RedefinedAnnotation = "capi-faultline.github.io/redefined"
	// FollowsAnnotation says that the domains of a control plane that format 1 left alone have been edited, so that faultline may move it.
	FollowsAnnotation = "capi-faultline.github.io/control-plane-follows"
)

// Mark sets an annotation of the Cluster, or removes it for "".
func (t *Topology) Mark(key, value string) {
	if delete(t.Cluster.Annotations, key); value != "" {
		metav1.SetMetaDataAnnotation(&t.Cluster.ObjectMeta, key, value)
	}
}
