package topology

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/classes"
	"github.com/capi-faultline/faultline/pkg/placement"
)

type entry = clusterv1.MachineDeploymentTopology

// Topology is a Cluster, read together with its ClusterClass.
type Topology struct {
	*placement.Layout
	Cluster      *clusterv1.Cluster
	ClusterClass *clusterv1.ClusterClass
}

// Read works out a Cluster's layout. It fails only for settings or a placement that cannot be read.
func Read(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) (*Topology, field.ErrorList) {
	settings, errs := classes.SettingsOf(clusterClass)
	if len(errs) > 0 {
		return nil, errs
	}
	layout, errs := placement.Resolve(declare(cluster, clusterClass, settings))
	if len(errs) > 0 {
		return nil, errs
	}
	t := &Topology{Layout: layout, Cluster: cluster, ClusterClass: clusterClass}
	t.readWorkers()
	return t, nil
}

// Unreadable stands for a Cluster that Read fails on: it has the Cluster's entries and variables, but no placement.
func Unreadable(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) *Topology {
	d := declare(cluster, clusterClass, classes.Settings{})
	return &Topology{Layout: &placement.Layout{Declaration: d, Evacuated: placement.ParseEvacuation(d.Evacuate)}, Cluster: cluster, ClusterClass: clusterClass}
}

// Foreign reads a Cluster whose ClusterClass does not use faultline. Its variables are not faultline's, whatever their names.
func Foreign(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) *Topology {
	t := Unreadable(&clusterv1.Cluster{}, clusterClass)
	t.Cluster = cluster
	for _, e := range t.entries() {
		t.Workers = append(t.Workers, placement.Worker{Name: e.Name, Domain: cmp.Or(e.FailureDomain, t.workerClass(e.Class).FailureDomain)})
	}
	return t
}

func declare(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass, settings classes.Settings) placement.Declaration {
	return placement.Declaration{
		Settings:            settings,
		Variables:           placement.VariablesOf(cluster.Spec.Topology.Variables),
		Overrides:           placement.VariablesOf(cluster.Spec.Topology.ControlPlane.Variables.Overrides),
		Evacuate:            cluster.Annotations[api.EvacuateAnnotation],
		Infrastructure:      clusterClass.Spec.Infrastructure.TemplateRef.GroupVersionKind().GroupKind(),
		ControlPlaneMachine: clusterClass.Spec.ControlPlane.MachineInfrastructure.TemplateRef.GroupVersionKind().GroupKind(),
	}
}

func (t *Topology) entries() []entry { return t.Cluster.Spec.Topology.Workers.MachineDeployments }

func (t *Topology) readWorkers() {
	t.Workers = make([]placement.Worker, len(t.entries()))
	for i, e := range t.entries() {
		class := t.workerClass(e.Class)
		domain, _ := t.domainOf(e)
		t.Workers[i] = placement.Worker{
			Name:        e.Name,
			Domain:      domain,
			Labels:      e.Metadata.Labels,
			Annotations: e.Metadata.Annotations,
			Overrides:   placement.VariablesOf(e.Variables.Overrides),
			Machine:     class.Infrastructure.TemplateRef.GroupVersionKind().GroupKind(),
			Bootstrap:   class.Bootstrap.TemplateRef.GroupVersionKind().GroupKind(),
		}
	}
	slices.SortFunc(t.Workers, func(a, b placement.Worker) int { return cmp.Compare(a.Name, b.Name) })
}

// workerClass returns the MachineDeployment class of that name, or an empty one.
func (t *Topology) workerClass(name string) *clusterv1.MachineDeploymentClass {
	defined := t.ClusterClass.Spec.Workers.MachineDeployments
	for i := range defined {
		if defined[i].Class == name {
			return &defined[i]
		}
	}
	return &clusterv1.MachineDeploymentClass{}
}

// CheckClusterClass applies the rules that need more of the ClusterClass than the hooks are sent.
func (t *Topology) CheckClusterClass() field.ErrorList {
	class := field.NewPath("ClusterClass", "spec")
	errs := slices.Concat(t.checkPoolClasses(),
		t.CheckOwnLabels(t.Cluster.Spec.Topology.ControlPlane.Metadata.Labels, field.NewPath("spec", "topology", "controlPlane", "metadata", "labels")),
		t.CheckOwnLabels(t.ClusterClass.Spec.ControlPlane.Metadata.Labels, class.Child("controlPlane", "metadata", "labels")))
	for _, c := range t.ClusterClass.Spec.Workers.MachineDeployments {
		errs = append(errs, t.CheckOwnLabels(c.Metadata.Labels, class.Child("workers", "machineDeployments").Key(c.Class).Child("metadata", "labels"))...)
	}
	return errs
}

// Kubectl words a kubectl command in the Cluster's namespace.
func (t *Topology) Kubectl(args ...string) string {
	return words.Command(append([]string{"kubectl", "-n", t.Cluster.Namespace}, args...)...)
}

// EvacuateCommand words the command that evacuates a domain.
func (t *Topology) EvacuateCommand(domain string, flags ...string) string {
	return words.Command(append([]string{"faultline", "evacuate", "-n", t.Cluster.Namespace, t.Cluster.Name, domain}, flags...)...)
}
