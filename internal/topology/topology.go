// Package topology reads a Cluster together with its ClusterClass.
package topology

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Topology is a Cluster, read together with its ClusterClass.
type Topology struct {
	Layout       *placement.Layout
	Cluster      *clusterv1.Cluster
	ClusterClass *clusterv1.ClusterClass
	// Held lists the domains whose workers are to stay as they are: silent, recovering or kept. It is for whoever has read the Machines to fill in.
	Held []string
	// foreign says that the ClusterClass does not use faultline.
	foreign bool
}

// Read works out a Cluster's layout. It fails only for settings or a placement that cannot be read.
func Read(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) (*Topology, field.ErrorList) {
	settings, errs := classes.SettingsOf(clusterClass)
	if len(errs) > 0 {
		return nil, errs
	}
	layout, errs := placement.Resolve(Declare(cluster, clusterClass, settings))
	if len(errs) > 0 {
		return nil, errs
	}
	t := &Topology{Layout: layout, Cluster: cluster, ClusterClass: clusterClass}
	t.ReadWorkers()
	return t, nil
}

// Unreadable stands for a Cluster that Read fails on: it has the Cluster's entries and variables, but no placement.
func Unreadable(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) *Topology {
	d := Declare(cluster, clusterClass, classes.Settings{})
	return &Topology{Layout: &placement.Layout{Declaration: d, Evacuated: placement.ParseEvacuation(d.Evacuate)}, Cluster: cluster, ClusterClass: clusterClass}
}

// Foreign reads a Cluster whose ClusterClass does not use faultline. Its variables are not faultline's, whatever their names.
func Foreign(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) *Topology {
	t := Unreadable(&clusterv1.Cluster{}, clusterClass)
	t.Cluster, t.foreign = cluster, true
	for _, e := range t.Entries() {
		t.Layout.Workers = append(t.Layout.Workers, placement.Worker{Name: e.Name, Domain: t.Domain(e)})
	}
	return t
}

// Declare gathers what a Cluster and its ClusterClass say about everything but the single workers.
func Declare(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass, settings classes.Settings) placement.Declaration {
	return placement.Declaration{
		Settings:            settings,
		Variables:           placement.VariablesOf(cluster.Spec.Topology.Variables),
		Overrides:           placement.VariablesOf(cluster.Spec.Topology.ControlPlane.Variables.Overrides),
		Evacuate:            cluster.Annotations[api.EvacuateAnnotation],
		Infrastructure:      clusterClass.Spec.Infrastructure.TemplateRef.GroupVersionKind().GroupKind(),
		ControlPlaneMachine: clusterClass.Spec.ControlPlane.MachineInfrastructure.TemplateRef.GroupVersionKind().GroupKind(),
	}
}

// ChosenClass returns the control-plane class that a Cluster itself names, or "".
func ChosenClass(cluster *clusterv1.Cluster) string {
	t := cluster.Spec.Topology
	return cmp.Or(placement.VariablesOf(t.ControlPlane.Variables.Overrides).Class(), placement.VariablesOf(t.Variables).Class())
}

// Entries returns the Cluster's own list, not a copy.
func (t *Topology) Entries() []entries.Entry { return entries.Of(t.Cluster) }

// ReadWorkers brings the layout's workers up to date with the entries.
func (t *Topology) ReadWorkers() {
	workers := make([]placement.Worker, len(t.Entries()))
	for i, e := range t.Entries() {
		class := t.WorkerClass(e.Class)
		workers[i] = placement.Worker{
			Name:        e.Name,
			Domain:      t.Domain(e),
			Labels:      e.Metadata.Labels,
			Annotations: e.Metadata.Annotations,
			Overrides:   placement.VariablesOf(e.Variables.Overrides),
			Machine:     class.Infrastructure.TemplateRef.GroupVersionKind().GroupKind(),
			Bootstrap:   class.Bootstrap.TemplateRef.GroupVersionKind().GroupKind(),
		}
	}
	slices.SortFunc(workers, func(a, b placement.Worker) int { return cmp.Compare(a.Name, b.Name) })
	t.Layout.Workers = workers
}

// WorkerClass returns the MachineDeployment class of that name, or an empty one.
func (t *Topology) WorkerClass(name string) *clusterv1.MachineDeploymentClass {
	defined := t.ClusterClass.Spec.Workers.MachineDeployments
	for i := range defined {
		if defined[i].Class == name {
			return &defined[i]
		}
	}
	return &clusterv1.MachineDeploymentClass{}
}

// Size returns how large an entry is.
func (t *Topology) Size(e entries.Entry) entries.Size {
	return entries.SizeOf(e, t.WorkerClass(e.Class).Metadata.Annotations)
}

// OwnOnDelete reports whether the user has chosen to replace an entry's Machines by hand.
func (t *Topology) OwnOnDelete(e entries.Entry) bool {
	return !entries.HasOurOnDelete(e) && entries.Strategy(e, t.WorkerClass(e.Class)).Type == clusterv1.OnDeleteMachineDeploymentStrategyType
}

// Manual reports whether the Machines of a pool's entry go only by name.
func (t *Topology) Manual(e entries.Entry) bool {
	p := t.Layout.Pool(entries.Pool(e))
	return entries.IsManual(e) || p != nil && t.ManualPool(p)
}

// ManualPool reports whether a pool's Machines go only by name.
func (t *Topology) ManualPool(p *api.WorkerPool) bool {
	return t.Layout.IsManual(p, entries.Strategy(p.MachineDeployment, t.WorkerClass(p.Class)).Type == clusterv1.OnDeleteMachineDeploymentStrategyType)
}

// TakesTurns reports whether an entry's Machines are replaced in its domain's turn. Otherwise Cluster API or the user says when.
func (t *Topology) TakesTurns(e entries.Entry) bool {
	p := t.Layout.Pool(entries.Pool(e))
	return p != nil && t.Layout.TakesTurns(p) && !t.Manual(e) && (!t.OwnOnDelete(e) || entries.IsLeaving(e))
}

// HasGate reports whether faultline keeps Cluster API from replacing an entry's Machines at once. Rolling one that is leaving would be in vain.
func (t *Topology) HasGate(e entries.Entry) bool {
	return entries.Pool(e) != "" && (t.TakesTurns(e) || t.Manual(e) || t.OwnOnDelete(e) || entries.IsLeaving(e) || t.IsHeld(e))
}

// IsHeld reports whether an entry's domain is held. A Cluster that has none of faultline's variables passes no webhook, and keeps its rollouts.
func (t *Topology) IsHeld(e entries.Entry) bool {
	return len(t.Held) > 0 && t.Layout.Active() && slices.Contains(t.Held, t.Domain(e))
}

// Seen reports whether Cluster API has seen a stored Cluster. One that has no generation is a manifest, and waits for nothing.
func Seen(cluster *clusterv1.Cluster) bool {
	seen := conditions.Get(cluster, clusterv1.ClusterTopologyReconciledCondition)
	if seen == nil {
		return cluster.Generation == 0
	}
	return seen.ObservedGeneration == cluster.Generation
}

// Kubectl words a kubectl command in the Cluster's namespace.
func (t *Topology) Kubectl(args ...string) string {
	return words.Command(append([]string{"kubectl", "-n", t.Cluster.Namespace}, args...)...)
}

// EvacuateCommand words the command that evacuates a domain.
func (t *Topology) EvacuateCommand(domain string, flags ...string) string {
	return words.Command(append([]string{"faultline", "evacuate", "-n", t.Cluster.Namespace, t.Cluster.Name, domain}, flags...)...)
}

// ReplaceCommand words the command that replaces a Machine.
func (t *Topology) ReplaceCommand(machine string) string {
	return words.Command("faultline", "replace", "-n", t.Cluster.Namespace, machine)
}

// Written returns when a Cluster or its status last changed. The cache does not hold that, so there it is now.
func Written(cluster *clusterv1.Cluster, now time.Time) time.Time {
	var last time.Time
	for _, managed := range cluster.ManagedFields {
		if managed.Time != nil && managed.Time.After(last) {
			last = managed.Time.Time
		}
	}
	if last.IsZero() {
		return now
	}
	return last
}

// LastApplied returns the manifest that client-side apply has recorded, or an empty one.
// Of one in v1beta1 it has the fields that v1beta2 shares.
func LastApplied(cluster *clusterv1.Cluster) *clusterv1.Cluster {
	manifest := &clusterv1.Cluster{}
	// The decoder passes over a field of another type, such as v1beta1's status.failureDomains, and reads the rest.
	_ = utiljson.Unmarshal([]byte(cluster.Annotations[corev1.LastAppliedConfigAnnotation]), manifest)
	return manifest
}
