package review

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capiadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
)

// classesNamed lists the control-plane classes without which a Cluster would be invalid.
func classesNamed(object *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) []string {
	settings, _ := classes.SettingsOf(clusterClass)
	d := cluster.Declare(object, clusterClass, settings)
	if class, routed := strings.CutPrefix(object.Spec.Topology.ClassRef.Name, classes.DerivedName(clusterClass.Name, "")); routed {
		d.Settings.Default = class
	}
	return slices.Compact([]string{d.ClassName(), d.Variables.Class()})
}

// decideClass settles the Cluster's control-plane class, and returns the ClusterClass that serves it.
func (c *change) decideClass() *clusterv1.ClusterClass {
	object, family := c.object, c.family
	settings, _ := classes.SettingsOf(family.Base)
	if settings.Default == "" {
		return family.Named
	}
	c.chooseClass(settings)
	d := cluster.Declare(object, family.Base, settings)
	class := settings.Class(d.ClassName())
	if class == nil || settings.DerivedFor != "" {
		return family.Named
	}
	target, old := family.For(*class), c.old.Cluster
	from, to := classes.Kinds(c.old.ClusterClass.Spec.ControlPlane), classes.Kinds(target.Spec.ControlPlane)
	if old.Spec.Topology.IsDefined() && from != to {
		if old.GetClassKey() == object.GetClassKey() && c.old.Layout.ClassName() == class.Name {
			return family.Named // The Cluster was created before its ClusterClass. The hooks refuse it until it is created again.
		}
		c.refuse(refusal.KindChange.Invalid(d.ClassPath(), class.Name,
			"the control plane is %s, and Cluster API cannot change it to %s; keep the class, or create a new Cluster with this one and move the workloads", from, to))
	}
	object.Spec.Topology.ClassRef.Name = target.Name
	return target
}

// chooseClass writes the controlPlaneClass that a manifest leaves out. Cluster API would give the
// Cluster today's default, and so replace its control plane.
func (c *change) chooseClass(settings classes.Settings) {
	object, family := c.object, c.family
	d, stored := cluster.Declare(object, family.Base, settings), c.old.Layout.Variables.Class()
	namedSettings, _ := classes.SettingsOf(family.Named)
	named, given := namedSettings.DerivedFor, d.Variables.ControlPlaneClass != nil
	overridden := d.Overrides.ControlPlaneClass != nil
	newlyNamed := named != "" && named != d.ClassName() && object.GetClassKey() != c.old.Cluster.GetClassKey()
	// The variable is then only what admission has written for the earlier class.
	leftOver := func() bool { return !overridden && d.Variables.Class() == stored && !manifestSetsClass(object) }
	switch {
	case overridden && !given:
		setClass(object, family.Base, cmp.Or(stored, settings.Default))
	case named != "" && !given, newlyNamed && leftOver():
		setClass(object, family.Base, named)
	case newlyNamed:
		c.warn("classRef names the class %s, but controlPlaneClass says %s and wins; make the two agree", named, d.ClassName())
	case !given && stored != "":
		setClass(object, family.Base, stored)
		if stored != settings.Default {
			c.warn("the Cluster keeps the control-plane class %s; to move to the default, set controlPlaneClass to %s", stored, settings.Default)
		}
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
