package cluster

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine/schedule"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
)

// State is a Cluster, read together with its ClusterClass and its live objects.
type State struct {
	Cluster      *clusterv1.Cluster
	ClusterClass *clusterv1.ClusterClass
	Layout       *placement.Layout
	// Terms has an item for each evacuated domain.
	Terms evacuation.Terms
	// Live is empty until a review sets it. The States from before and after one write share it.
	Live *Live
	// Held lists the domains whose workers are to stay as they are, because the domain is silent, is recovering,
	// or is evacuated with its workers kept. A review decides that.
	Held []string
	// Closure is how the Cluster's schedule stands. A review sets it.
	Closure schedule.Closure

	// foreign says that the ClusterClass does not use faultline.
	foreign bool
}

// Read works out a Cluster's layout. It fails only for settings or a placement that cannot be read.
func Read(object *clusterv1.Cluster, class *clusterv1.ClusterClass) (*State, field.ErrorList) {
	settings, errs := classes.SettingsOf(class)
	if errs = append(errs, CheckEntryCount(object)...); len(errs) > 0 {
		return nil, errs
	}
	layout, errs := placement.Resolve(Declare(object, class, settings))
	if len(errs) > 0 {
		return nil, errs
	}
	s := newState(object, class, layout)
	s.ReadWorkers()
	return s, nil
}

// CheckEntryCount refuses a Cluster with more entries than Cluster API takes, before any work is spent on them.
func CheckEntryCount(object *clusterv1.Cluster) field.ErrorList {
	if n := len(entries.Of(object)); n > placement.MaxEntries {
		return field.ErrorList{refusal.InvalidVariable.TooMany(field.NewPath("spec", "topology", "workers", "machineDeployments"), n, placement.MaxEntries, "Cluster API takes no more; use fewer, or several Clusters")}
	}
	return nil
}

// WithoutPlacement stands for a Cluster that Read fails on. It has the Cluster's entries, variables and evacuations.
func WithoutPlacement(object *clusterv1.Cluster, class *clusterv1.ClusterClass) *State {
	declaration := Declare(object, class, classes.Settings{})
	return newState(object, class, &placement.Layout{Declaration: declaration, Evacuated: evacuation.Domains(object)})
}

// Foreign reads a Cluster whose ClusterClass does not use faultline. Its variables are not faultline's, whatever their names.
func Foreign(object *clusterv1.Cluster, class *clusterv1.ClusterClass) *State {
	s := newState(object, class, WithoutPlacement(&clusterv1.Cluster{}, class).Layout)
	s.foreign = true
	for _, e := range s.Entries() {
		s.Layout.Workers = append(s.Layout.Workers, placement.Worker{Name: e.Name, Domain: s.Domain(e)})
	}
	return s
}

func newState(object *clusterv1.Cluster, class *clusterv1.ClusterClass, layout *placement.Layout) *State {
	return &State{Cluster: object, ClusterClass: class, Layout: layout, Terms: evacuation.TermsOf(object), Live: &Live{}}
}

// Declare gathers what a Cluster and its ClusterClass say about everything but the single workers.
func Declare(object *clusterv1.Cluster, class *clusterv1.ClusterClass, settings classes.Settings) placement.Declaration {
	return placement.Declaration{
		Settings:            settings,
		Variables:           placement.VariablesOf(object.Spec.Topology.Variables),
		Overrides:           placement.VariablesOf(object.Spec.Topology.ControlPlane.Variables.Overrides),
		Evacuate:            object.Annotations[api.EvacuateAnnotation],
		PlacesMembers:       PlacesMembers(object),
		Infrastructure:      class.Spec.Infrastructure.TemplateRef.GroupVersionKind().GroupKind(),
		ControlPlaneMachine: class.Spec.ControlPlane.MachineInfrastructure.TemplateRef.GroupVersionKind().GroupKind(),
	}
}

// Entries returns the Cluster's own list, not a copy.
func (s *State) Entries() []entries.Entry { return entries.Of(s.Cluster) }

// ReadWorkers brings the layout's workers up to date with the entries.
func (s *State) ReadWorkers() {
	workers := make([]placement.Worker, len(s.Entries()))
	for i, e := range s.Entries() {
		class := s.WorkerClass(e.Class)
		workers[i] = placement.Worker{
			Name:        e.Name,
			Domain:      s.Domain(e),
			Labels:      e.Metadata.Labels,
			Annotations: e.Metadata.Annotations,
			Overrides:   placement.VariablesOf(e.Variables.Overrides),
			Machine:     class.Infrastructure.TemplateRef.GroupVersionKind().GroupKind(),
			Bootstrap:   class.Bootstrap.TemplateRef.GroupVersionKind().GroupKind(),
		}
	}
	slices.SortFunc(workers, func(a, b placement.Worker) int { return cmp.Compare(a.Name, b.Name) })
	s.Layout.Workers = workers
}

// WorkerClass returns the MachineDeployment class of that name, or an empty one.
func (s *State) WorkerClass(name string) *clusterv1.MachineDeploymentClass {
	defined := s.ClusterClass.Spec.Workers.MachineDeployments
	for i := range defined {
		if defined[i].Class == name {
			return &defined[i]
		}
	}
	return &clusterv1.MachineDeploymentClass{}
}

// MachineKind returns the kind of an entry's machine template.
func (s *State) MachineKind(e entries.Entry) schema.GroupKind {
	return s.WorkerClass(e.Class).Infrastructure.TemplateRef.GroupVersionKind().GroupKind()
}

// Size returns how large an entry is.
func (s *State) Size(e entries.Entry) entries.Size {
	return entries.SizeOf(e, s.WorkerClass(e.Class).Metadata.Annotations)
}

// IsPaused reports whether the user has paused the Cluster, by its spec or by its annotation.
func (s *State) IsPaused() bool { return IsPaused(s.Cluster) }

// HasControlPlaneMachines is false for a hosted control plane, whose replicas are Pods.
func (s *State) HasControlPlaneMachines() bool { return !s.Layout.ControlPlaneMachine.Empty() }
