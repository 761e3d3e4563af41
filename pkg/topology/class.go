package topology

import (
	"encoding/json"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capiadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"

	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/classes"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// ClassesNamed lists the control-plane classes without which a Cluster would be invalid.
func ClassesNamed(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) []string {
	settings, _ := classes.SettingsOf(clusterClass)
	d := declare(cluster, clusterClass, settings)
	return slices.Compact([]string{d.ClassName(), d.Variables.Class()})
}

// keepClass writes back the controlPlaneClass that a manifest leaves out. Cluster API would give
// the Cluster today's default, and so replace its control plane.
func (c *change) keepClass(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) {
	settings, _ := classes.SettingsOf(clusterClass)
	kept := c.old.Variables.Class()
	if kept == "" || settings.Default == "" || placement.VariablesOf(cluster.Spec.Topology.Variables).ControlPlaneClass != nil {
		return
	}
	setClass(cluster, clusterClass, kept)
	if kept != settings.Default && placement.VariablesOf(cluster.Spec.Topology.ControlPlane.Variables.Overrides).ControlPlaneClass == nil {
		c.warn("the Cluster keeps the control-plane class %s; to move to the default, set controlPlaneClass to %s", kept, settings.Default)
	}
}

// setClass puts the variable where Cluster API's defaulting would, so that the stored list keeps its order.
func setClass(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass, class string) {
	list := &cluster.Spec.Topology.Variables
	find := func(list []clusterv1.ClusterVariable) int {
		return slices.IndexFunc(list, func(v clusterv1.ClusterVariable) bool { return v.Name == api.ControlPlaneClassVariable })
	}
	if find(*list) < 0 {
		names := make([]clusterv1.ClusterVariable, len(*list))
		for i, v := range *list {
			names[i] = clusterv1.ClusterVariable{Name: v.Name, Value: apiextensionsv1.JSON{Raw: []byte("{}")}}
		}
		all := defaulted(clusterv1.Topology{Variables: names}, clusterClass).Variables
		if i := find(all); i >= len(names) {
			*list = append(*list, all[len(names):i]...)
		}
		*list = append(*list, clusterv1.ClusterVariable{Name: api.ControlPlaneClassVariable})
	}
	(*list)[find(*list)].Value.Raw, _ = json.Marshal(class) // text always encodes
}

// defaulted returns a topology with Cluster API's defaults. Whatever Cluster API finds wrong, it refuses itself.
func defaulted(t clusterv1.Topology, clusterClass *clusterv1.ClusterClass) clusterv1.Topology {
	cluster := &clusterv1.Cluster{Spec: clusterv1.ClusterSpec{Topology: *t.DeepCopy()}}
	_ = capiadmission.DefaultVariables(cluster, clusterClass)
	return cluster.Spec.Topology
}
