package plan

import (
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	kubeadmcontrolplane "sigs.k8s.io/cluster-api/controlplane/kubeadm/pkg"

	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/rebalance"
	"github.com/capi-faultline/faultline/pkg/report"
	"github.com/capi-faultline/faultline/pkg/topology"
)

// change is what happens to the control plane or to one MachineDeployment.
type change struct {
	Kind   string `json:"kind"`
	Name   string `json:"name,omitempty"`
	Action string `json:"action"`
	// From and To are its size, as a number or as the autoscaler's bounds.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Causes are the fields for which its machines are replaced.
	Causes []string `json:"causes,omitempty"`
	// Disruptive says that machines go.
	Disruptive bool `json:"disruptive"`
	// DependsOnLive says how the answer depends on the Machines that exist.
	DependsOnLive string `json:"dependsOnLive,omitempty"`
}

// group is what decides about the machines of the control plane or of a MachineDeployment.
type group struct {
	least, most int32
	// build holds, as template JSON by title, all that replaces the machines if it changes.
	build    map[string]any
	onDelete bool
}

func (g *group) size() string {
	switch {
	case g == nil:
		return ""
	case g.least == g.most:
		return fmt.Sprint(g.least)
	}
	return fmt.Sprint(g.least, "-", g.most)
}

// compare lists the changes between two outcomes. Either is nil where the Cluster does not exist.
func compare(old, now *outcome) []change {
	before, after := old.groups(), now.groups()
	var changes []change
	for _, name := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		c := between(before[name], after[name])
		if c.Kind, c.Name = report.MachineDeployment, name; name == "" {
			c.Kind = report.ControlPlane
			if old != nil && now != nil && len(c.Causes) == 0 && rebalances(old, now) {
				c.Action, c.Disruptive, c.DependsOnLive = "replaced", true, "how many are replaced depends on where the Machines are, and on their age"
				c.Causes = []string{fmt.Sprintf("its domains (%s -> %s)", words.List(old.ControlPlane), words.List(now.ControlPlane))}
			}
		}
		changes = append(changes, c)
	}
	return changes
}

func between(before, after *group) change {
	c := change{Action: "unchanged", From: before.size(), To: after.size()}
	switch {
	case before == nil:
		c.Action = "created"
		return c
	case after == nil:
		c.Action, c.Disruptive = "deleted", before.most > 0
	default:
		if c.Causes = differences(nil, "", before.build, after.build); len(c.Causes) > 0 {
			c.Action, c.Disruptive = "replaced", before.most > 0
		} else if c.From != c.To {
			c.Action, c.Disruptive = "scaled", after.most < before.least || after.least == after.most && after.most < before.most
		}
	}
	if c.Action == "replaced" && after.onDelete {
		c.DependsOnLive = "under the OnDelete strategy a Machine is replaced only when you delete it"
	} else if c.Disruptive && before.least != before.most {
		c.DependsOnLive = "the number of Machines is the autoscaler's"
	}
	return c
}

// rebalances reports whether any control plane that was in balance is no longer.
func rebalances(old, now *outcome) bool {
	if now.Immobile || !now.Rebalances() || slices.Equal(old.ControlPlane, now.ControlPlane) {
		return false
	}
	domains := old.ControlPlane
	if len(domains) == 0 {
		return true
	}
	for first := range domains {
		members := make([]*clusterv1.Machine, min(ptr.Deref(old.Cluster.Spec.Topology.ControlPlane.Replicas, 1), maxImagined))
		for i := range members {
			members[i] = &clusterv1.Machine{Spec: clusterv1.MachineSpec{FailureDomain: domains[(first+i)%len(domains)]}}
		}
		if !rebalance.Balanced(members, now.ControlPlane) {
			return true
		}
	}
	return false
}

// groups returns the control plane under "", and each MachineDeployment under its entry's name.
func (o *outcome) groups() map[string]*group {
	if o == nil {
		return nil
	}
	t := o.Cluster.Spec.Topology
	replicas := ptr.Deref(t.ControlPlane.Replicas, 1)
	groups := map[string]*group{"": {least: replicas, most: replicas, build: map[string]any{
		"version": t.Version, "rollout.after": t.ControlPlane.Rollout.After.String(), o.controlPlane.GetKind(): controlPlaneBuild(o.controlPlane),
	}}}
	addTemplate(groups[""], o.controlPlaneMachine)
	for _, e := range t.Workers.MachineDeployments {
		w := o.workers[e.Name]
		spec := w.Object.Spec
		g := &group{onDelete: spec.Rollout.Strategy.Type == clusterv1.OnDeleteMachineDeploymentStrategyType, build: map[string]any{
			"version": spec.Template.Spec.Version, "rollout.after": spec.Rollout.After.String(), "failureDomain": spec.Template.Spec.FailureDomain,
		}}
		// The autoscaler's bounds may come from the class. With neither them nor replicas, there is one Machine at first.
		e.Metadata.Annotations = w.Object.Annotations
		if g.least, g.most = topology.Bounds(e); e.Replicas == nil && !metav1.HasAnnotation(w.Object.ObjectMeta, clusterv1.AutoscalerMaxSizeAnnotation) {
			g.least, g.most = 1, 1
		}
		addTemplate(g, w.InfrastructureMachineTemplate)
		addTemplate(g, w.BootstrapTemplate)
		groups[e.Name] = g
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
	for _, name := range []string{"replicas", "version", "machineTemplate", "rollout", "rolloutAfter"} {
		delete(spec, name)
	}
	return map[string]any{"spec": spec}
}

// differences appends the paths at which two objects differ.
func differences(paths []string, prefix string, before, after map[string]any) []string {
	for _, key := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		a, wasObject := before[key].(map[string]any)
		b, isObject := after[key].(map[string]any)
		if wasObject && isObject {
			paths = differences(paths, prefix+key+".", a, b)
		} else if !reflect.DeepEqual(before[key], after[key]) {
			paths = append(paths, prefix+key)
		}
	}
	return paths
}
