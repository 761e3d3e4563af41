package kube

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The providers' kinds that faultline reaches. It reads the workers' templates to tell a revert from a new change, and makes
// a ClusterClass an owner of its derived classes' templates. No identity and no credential is among them.
//
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=awsmachinetemplates;azuremachinetemplates;devmachinetemplates;dockermachinetemplates;gcpmachinetemplates,verbs=get;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=harvestermachinetemplates;hcloudmachinetemplates;hetznerbaremetalmachinetemplates,verbs=get;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=ibmpowervsmachinetemplates;ibmvpcmachinetemplates;kubevirtmachinetemplates;linodemachinetemplates,verbs=get;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=lxcmachinetemplates;metal3machinetemplates;nutanixmachinetemplates;ocimachinetemplates,verbs=get;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=openstackmachinetemplates;proxmoxmachinetemplates;scalewaymachinetemplates;vspheremachinetemplates,verbs=get;patch
// +kubebuilder:rbac:groups=vmware.infrastructure.cluster.x-k8s.io,resources=vspheremachinetemplates,verbs=get;patch
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=kubeadmcontrolplanetemplates;kthreescontrolplanetemplates;rke2controlplanetemplates,verbs=get;patch
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=k0scontrolplanetemplates;k0smotroncontrolplanetemplates;kamajicontrolplanetemplates;taloscontrolplanetemplates,verbs=get;patch
// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=eksconfigtemplates;k0sworkerconfigtemplates;kthreesconfigtemplates;kubeadmconfigtemplates,verbs=get
// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=nodeadmconfigtemplates;rke2configtemplates;talosconfigtemplates,verbs=get

// It moves the control planes of k3s, RKE2 and Talos, follows an edited Nutanix domain, and reads how a control plane's Machine was made.
//
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=kthreescontrolplanes;rke2controlplanes;taloscontrolplanes,verbs=get;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=nutanixclusters,verbs=get
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=awsmachines;azuremachines;devmachines;dockermachines;gcpmachines;harvestermachines;hcloudmachines,verbs=get
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=hetznerbaremetalmachines;ibmpowervsmachines;ibmvpcmachines;kubevirtmachines;linodemachines;lxcmachines,verbs=get
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=metal3machines;nutanixmachines;ocimachines;openstackmachines;proxmoxmachines;scalewaymachines;vspheremachines,verbs=get
// +kubebuilder:rbac:groups=vmware.infrastructure.cluster.x-k8s.io,resources=vspheremachines,verbs=get

// UnreachedError is a kind of template that faultline's role lacks.
type UnreachedError struct{ Kind schema.GroupKind }

func (e UnreachedError) Error() string {
	resource, _ := meta.UnsafeGuessKindToResource(e.Kind.WithVersion(""))
	return fmt.Sprintf("faultline's role does not reach the kind %s; add {apiGroup: %s, resource: %s} to the chart's extraTemplates", e.Kind.Kind, e.Kind.Group, resource.Resource)
}
