package topology

import (
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/prepare"
	inner "github.com/capi-faultline/faultline/internal/topology"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// Topology is a Cluster, read together with its ClusterClass.
type Topology struct {
	*placement.Layout
	Cluster      *clusterv1.Cluster
	ClusterClass *clusterv1.ClusterClass
}

func released(t *inner.Topology) *Topology {
	if t == nil {
		return nil
	}
	return &Topology{Layout: t.Layout, Cluster: t.Cluster, ClusterClass: t.ClusterClass}
}

func (t *Topology) inner() *inner.Topology {
	if t == nil {
		return nil
	}
	return &inner.Topology{Layout: t.Layout, Cluster: t.Cluster, ClusterClass: t.ClusterClass}
}

// Read works out a Cluster's layout. It fails only for settings or a placement that cannot be read.
func Read(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) (*Topology, field.ErrorList) {
	t, errs := inner.Read(cluster, clusterClass)
	return released(t), errs
}

// Unreadable stands for a Cluster that Read fails on: it has the Cluster's entries and variables, but no placement.
func Unreadable(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) *Topology {
	return released(inner.Unreadable(cluster, clusterClass))
}

// Foreign reads a Cluster whose ClusterClass does not use faultline.
func Foreign(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) *Topology {
	return released(inner.Foreign(cluster, clusterClass))
}

// CheckClusterClass applies the rules that need more than the hooks are sent.
func (t *Topology) CheckClusterClass() field.ErrorList { return t.inner().Check() }

// Kubectl words a kubectl command in the Cluster's namespace.
func (t *Topology) Kubectl(args ...string) string { return t.inner().Kubectl(args...) }

// EvacuateCommand words the command that evacuates a domain.
func (t *Topology) EvacuateCommand(domain string, flags ...string) string {
	return t.inner().EvacuateCommand(domain, flags...)
}

// Seen reports whether Cluster API has seen a stored Cluster.
func Seen(cluster *clusterv1.Cluster) bool { return inner.Seen(cluster) }

// ClassesNamed lists the control-plane classes without which a Cluster would be invalid.
func ClassesNamed(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) []string {
	return prepare.ClassesNamed(cluster, clusterClass)
}

// Bounds returns the fewest and the most machines that an entry allows.
func Bounds(e clusterv1.MachineDeploymentTopology) (least, most int32) {
	bounds := entries.SizeOf(e, nil).Bounds
	return bounds.Min, bounds.Max
}

// Disown takes all of faultline's marks off an entry.
func Disown(e *clusterv1.MachineDeploymentTopology) { entries.Disown(e) }

// Same is Semantic.DeepEqual for entries.
func Same(a, b clusterv1.MachineDeploymentTopology) bool { return entries.Same(a, b) }
