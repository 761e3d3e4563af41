package cluster

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// State is a Cluster, read together with its ClusterClass.
type State struct {
	Layout       *placement.Layout
	Cluster      *clusterv1.Cluster
	ClusterClass *clusterv1.ClusterClass
	// Held lists the domains whose workers are to stay as they are: silent, recovering or kept. It is for whoever has read the Machines to fill in.
	Held []string
	// foreign says that the ClusterClass does not use faultline.
	foreign bool
}

// Read works out a Cluster's layout. It fails only for settings or a placement that cannot be read.
func Read(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) (*State, field.ErrorList) {
	settings, errs := classes.SettingsOf(clusterClass)
	if len(errs) > 0 {
		return nil, errs
	}
	layout, errs := placement.Resolve(Declare(cluster, clusterClass, settings))
	if len(errs) > 0 {
		return nil, errs
	}
	t := &State{Layout: layout, Cluster: cluster, ClusterClass: clusterClass}
	t.ReadWorkers()
	return t, nil
}

// Unreadable stands for a Cluster that Read fails on: it has the Cluster's entries and variables, but no placement.
func Unreadable(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) *State {
	d := Declare(cluster, clusterClass, classes.Settings{})
	return &State{Layout: &placement.Layout{Declaration: d, Evacuated: placement.ParseEvacuation(d.Evacuate)}, Cluster: cluster, ClusterClass: clusterClass}
}

// Foreign reads a Cluster whose ClusterClass does not use faultline. Its variables are not faultline's, whatever their names.
func Foreign(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) *State {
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

// Entries returns the Cluster's own list, not a copy.
func (t *State) Entries() []entries.Entry { return entries.Of(t.Cluster) }

// ReadWorkers brings the layout's workers up to date with the entries.
func (t *State) ReadWorkers() {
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
func (t *State) WorkerClass(name string) *clusterv1.MachineDeploymentClass {
	defined := t.ClusterClass.Spec.Workers.MachineDeployments
	for i := range defined {
		if defined[i].Class == name {
			return &defined[i]
		}
	}
	return &clusterv1.MachineDeploymentClass{}
}

// Size returns how large an entry is.
func (t *State) Size(e entries.Entry) entries.Size {
	return entries.SizeOf(e, t.WorkerClass(e.Class).Metadata.Annotations)
}
