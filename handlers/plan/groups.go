package plan

import (
	"fmt"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	kubeadmcontrolplane "sigs.k8s.io/cluster-api/controlplane/kubeadm/pkg"

	"github.com/capi-faultline/faultline/internal/entries"
)

// group is what decides about the machines of the control plane or of a MachineDeployment.
type group struct {
	least, most int32
	// unsized says that the files leave the number of machines to someone else, with no bounds.
	unsized bool
	// build holds, as template JSON by title, all that replaces the machines if it changes.
	build map[string]any
	// after and expiryDays replace the machines that are too old when they are raised.
	after      time.Time
	expiryDays int64
	// onDelete and deferred hold back a rollout: any, or an upgrade.
	onDelete, deferred bool
	// byProvider says that it is a MachinePool, whose provider decides what a change replaces.
	byProvider bool
}

func (g *group) size() string {
	switch {
	case g == nil:
		return ""
	case g.unsized:
		return "any"
	case g.least == g.most:
		return fmt.Sprint(g.least)
	}
	return fmt.Sprint(g.least, "-", g.most)
}

func (g *group) resize(least, most int32, given bool) {
	if g.least, g.most, g.unsized = least, most, !given; g.unsized {
		g.least, g.most = 0, math.MaxInt32
	}
}

// machinePoolPrefix keeps a MachinePool's name apart from the entries', and sorts after them.
const machinePoolPrefix = "~"

// groups returns the control plane under "", each MachineDeployment under its entry's name, and the MachinePools.
func (o *outcome) groups() map[string]*group {
	if o == nil {
		return nil
	}
	t := o.topology().Cluster.Spec.Topology
	cp := &group{build: map[string]any{"version": t.Version, o.rendered.controlPlane.GetKind(): controlPlaneBuild(o.rendered.controlPlane)}}
	cp.resize(ptr.Deref(t.ControlPlane.Replicas, 0), ptr.Deref(t.ControlPlane.Replicas, 0), t.ControlPlane.Replicas != nil)
	after, _, _ := unstructured.NestedString(o.rendered.controlPlane.Object, "spec", "rollout", "after")
	cp.after, _ = time.Parse(time.RFC3339, after) // it is zero where there is none
	cp.expiryDays, _, _ = unstructured.NestedInt64(o.rendered.controlPlane.Object, "spec", "rollout", "before", "certificatesExpiryDays")
	addTemplate(cp, o.rendered.controlPlaneMachine)

	groups, deferred := map[string]*group{"": cp}, entries.Deferred(t.Workers.MachineDeployments)
	for _, e := range t.Workers.MachineDeployments {
		w := o.rendered.workers[e.Name]
		spec := w.Object.Spec
		g := &group{
			build: map[string]any{"version": spec.Template.Spec.Version, "failureDomain": spec.Template.Spec.FailureDomain},
			after: spec.Rollout.After.Time, deferred: deferred.Has(e.Name), onDelete: o.topology().OwnOnDelete(e),
		}
		size := o.topology().Size(e)
		g.resize(size.Bounds.Min, size.Bounds.Max, size.Sizing != entries.Unsized)
		addTemplate(g, w.InfrastructureMachineTemplate)
		addTemplate(g, w.BootstrapTemplate)
		groups[e.Name] = g
	}
	for _, p := range o.topology().MachinePools() {
		rendered := o.rendered.machinePools[p.Name]
		g := &group{byProvider: true, build: map[string]any{"version": t.Version, "failureDomains": slices.Sorted(slices.Values(p.FailureDomains))}}
		g.resize(ptr.Deref(p.Replicas, 0), ptr.Deref(p.Replicas, 0), p.Replicas != nil)
		addTemplate(g, rendered.InfrastructureMachinePoolObject)
		addTemplate(g, rendered.BootstrapObject)
		groups[machinePoolPrefix+p.Name] = g
	}
	return groups
}

func addTemplate(g *group, template *unstructured.Unstructured) {
	if template != nil {
		g.build[template.GetKind()] = map[string]any{"spec": template.Object["spec"]}
	}
}

// controlPlaneBuild is what a KubeadmControlPlane compares with its Machines. Of another kind, it is nearly the whole spec.
func controlPlaneBuild(controlPlane *unstructured.Unstructured) map[string]any {
	spec, _, _ := unstructured.NestedMap(controlPlane.Object, "spec")
	config := &bootstrapv1.KubeadmConfig{}
	if given, ok := spec["kubeadmConfigSpec"].(map[string]any); ok && runtime.DefaultUnstructuredConverter.FromUnstructured(given, &config.Spec) == nil {
		// Against an empty one, this clears the fields that are not compared.
		_, config = kubeadmcontrolplane.PrepareKubeadmConfigsForDiff(&bootstrapv1.KubeadmConfig{}, config, false)
		if compared, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&config.Spec); err == nil {
			return map[string]any{"spec": map[string]any{"kubeadmConfigSpec": compared}}
		}
	}
	for _, name := range []string{"replicas", "version", "machineTemplate", "rollout"} {
		delete(spec, name)
	}
	return map[string]any{"spec": spec}
}
