package plan

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	kubeadmcontrolplane "sigs.k8s.io/cluster-api/controlplane/kubeadm/pkg"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/review"
)

// group is the control plane, a MachineDeployment or a MachinePool, reduced to what decides whether its machines are created, replaced or deleted.
type group struct {
	size entries.Size
	// count is how many machines it has, and real says that this was read from a management cluster.
	count span
	real  bool
	// machines names the real ones.
	machines []string
	// pool is "" unless it is a pool's entry, and moving says that the pool is.
	pool   string
	moving bool
	// leaving says that the pool has no share in its domain.
	leaving bool
	domain  string
	// comparedFields holds, as template JSON by title, all that replaces the machines if it changes.
	comparedFields map[string]any
	// rolloutAfter and expiryDays replace the machines that are too old when they are raised.
	rolloutAfter time.Time
	expiryDays   int64
	// onDelete and deferred hold back a rollout: any, or an upgrade.
	onDelete, deferred bool
	// manual says that a Machine is replaced only once it is marked, and marked counts those that are.
	manual bool
	marked int64
	// byProvider says that it is a MachinePool, whose provider decides what a change replaces.
	byProvider bool
}

// label words the size.
func (g *group) label() string {
	switch {
	case g == nil:
		return ""
	case g.size.Sizing == entries.Unsized && !g.real:
		return "any"
	case g.size.Sizing == entries.Unsized || g.size.Bounds.Min == g.size.Bounds.Max:
		return g.count.String()
	case g.real:
		return fmt.Sprint(g.count, " of ", g.size.Bounds.Min, "-", g.size.Bounds.Max)
	}
	return fmt.Sprint(g.size.Bounds.Min, "-", g.size.Bounds.Max)
}

func (g *group) resize(size entries.Size) {
	g.size, g.count = size, span{int64(size.Bounds.Min), int64(size.Bounds.Max)}
	if size.Sizing == entries.Unsized {
		g.count = span{0, unbounded}
	}
}

// setRealMachines gives a group its real Machines, and the number that it has once every move has ended.
func (g *group) setRealMachines(machines []*clusterv1.Machine, replicas int32) {
	for _, m := range machines {
		if m.DeletionTimestamp.IsZero() {
			g.machines = append(g.machines, m.Name)
		}
	}
	g.real = true
	if g.size.Sizing != entries.Fixed {
		g.count = exactly(replicas)
	}
}

// machinePoolPrefix keeps a MachinePool's name apart from the entries', and sorts after them.
const machinePoolPrefix = "~"

// groups returns the control plane under "", each MachineDeployment under its entry's name, and the MachinePools.
func (o *outcome) groups() map[string]*group {
	if o == nil {
		return nil
	}
	t := o.state().Cluster.Spec.Topology
	cp := &group{comparedFields: map[string]any{"version": t.Version, o.rendered.controlPlane.GetKind(): comparedControlPlaneSpec(o.rendered.controlPlane)}}
	cp.resize(entries.SizeOf(entries.Entry{Replicas: o.state().ControlPlaneReplicas()}, nil))
	var workers map[string][]*clusterv1.Machine
	if o.real != nil {
		members := o.real.live.Members()
		cp.setRealMachines(members, int32(len(members)))
		workers = o.real.live.MachinesByEntry()
	}
	after, _, _ := unstructured.NestedString(o.rendered.controlPlane.Object, "spec", "rollout", "after")
	cp.rolloutAfter, _ = time.Parse(time.RFC3339, after) // it is zero where there is none
	cp.expiryDays, _, _ = unstructured.NestedInt64(o.rendered.controlPlane.Object, "spec", "rollout", "before", "certificatesExpiryDays")
	addTemplate(cp, o.rendered.controlPlaneMachine)
	if ref := o.rendered.ownMachineTemplate(); ref != nil {
		cp.comparedFields["its machine template"] = ref["name"]
	}

	groups, deferred := map[string]*group{"": cp}, entries.Deferred(t.Workers.MachineDeployments)
	for _, e := range t.Workers.MachineDeployments {
		w := o.rendered.workers[e.Name]
		spec := w.Object.Spec
		g := &group{
			comparedFields: map[string]any{"version": spec.Template.Spec.Version, "failureDomain": spec.Template.Spec.FailureDomain},
			rolloutAfter:   spec.Rollout.After.Time, deferred: deferred.Has(e.Name), onDelete: o.state().HasUsersOnDelete(e),
		}
		g.pool, g.moving = entries.Pool(e), slices.ContainsFunc(o.moves, func(p review.Pool) bool { return p.Name == entries.Pool(e) })
		g.leaving, g.domain = entries.IsLeaving(e), e.FailureDomain
		g.manual = entries.Pool(e) != "" && o.state().IsManual(e)
		g.resize(asDefaulted(o.state().Size(e), w.Object))
		if o.real != nil {
			g.marked = int64(o.real.live.CountWhere(func(m *clusterv1.Machine) bool { return cluster.EntryOf(m) == e.Name && cluster.IsMarked(m) }))
			g.setRealMachines(workers[e.Name], *o.real.settled[e.Name].Spec.Replicas)
		}
		addTemplate(g, w.InfrastructureMachineTemplate)
		addTemplate(g, w.BootstrapTemplate)
		groups[e.Name] = g
	}
	var pools []entries.Entry
	for _, p := range t.Workers.MachinePools {
		pools = append(pools, entries.Entry{Name: p.Name, Metadata: p.Metadata})
	}
	deferred = entries.Deferred(pools)
	for _, p := range o.state().MachinePools() {
		rendered := o.rendered.machinePools[p.Name]
		g := &group{byProvider: true, deferred: deferred.Has(p.Name), comparedFields: map[string]any{"version": t.Version, "failureDomains": slices.Sorted(slices.Values(p.FailureDomains))}}
		g.resize(asDefaulted(entries.SizeOf(entries.Entry{Replicas: p.Replicas}, rendered.Object.Annotations), rendered.Object))
		addTemplate(g, rendered.InfrastructureMachinePoolObject)
		addTemplate(g, rendered.BootstrapObject)
		groups[machinePoolPrefix+p.Name] = g
	}
	return groups
}

// asDefaulted passes over a maximum that has no minimum beside it, as Cluster API does when it defaults the replicas.
func asDefaulted(size entries.Size, o metav1.Object) entries.Size {
	if _, bounded := o.GetAnnotations()[clusterv1.AutoscalerMinSizeAnnotation]; size.Sizing == entries.Autoscaled && !bounded {
		return entries.Size{Sizing: entries.Unsized}
	}
	return size
}

func addTemplate(g *group, template *unstructured.Unstructured) {
	if template != nil {
		g.comparedFields[template.GetKind()] = map[string]any{"spec": template.Object["spec"]}
	}
}

// comparedControlPlaneSpec is what a KubeadmControlPlane compares with its Machines. Of another kind, it is nearly the whole spec.
func comparedControlPlaneSpec(controlPlane *unstructured.Unstructured) map[string]any {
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
