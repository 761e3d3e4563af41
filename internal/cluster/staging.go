package cluster

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
)

// Nothing in a Cluster says which version of its ClusterClass Cluster API has reconciled it with, and in a large fleet one Cluster gets an
// edit minutes after another. So a Cluster that waits writes the time into the topology of the one that goes first. Once Cluster API has
// seen that generation, it has reconciled that Cluster with all that it knew of at that time.

// Change is a change that waits for the Clusters that go first.
type Change struct {
	Digest string    `json:"digest"`
	Since  time.Time `json:"since"`
}

// AskedAt returns when a Cluster's topology was last written for that, or zero.
func AskedAt(object *clusterv1.Cluster) time.Time {
	at, _ := time.Parse(time.RFC3339, object.Spec.Topology.ControlPlane.Metadata.Annotations[marks.Asked])
	return at
}

// SetAskedAt writes that time.
func SetAskedAt(object *clusterv1.Cluster, at time.Time) {
	metadata := &object.Spec.Topology.ControlPlane.Metadata
	metadata.Annotations = labels.Merge(metadata.Annotations, labels.Set{marks.Asked: at.UTC().Format(time.RFC3339)})
}

// StagingOf reads which Clusters go before this one. It needs no ClusterClass, and returns nil for none.
func StagingOf(object *clusterv1.Cluster) *placement.Staging {
	declared := placement.VariablesOf(object.Spec.Topology.Variables).Placement
	if declared == nil {
		return nil
	}
	p, _ := placement.Decode(declared, placement.Path)
	staging, _ := placement.StagingOf(p.Rollout.After, object.Namespace)
	return staging
}

// HasLowerVersion reports whether one Cluster's Kubernetes version is below another's.
func HasLowerVersion(object, than *clusterv1.Cluster) bool {
	own, err := version.ParseSemantic(object.Spec.Topology.Version)
	other, otherErr := version.ParseSemantic(than.Spec.Topology.Version)
	return err == nil && otherErr == nil && own.LessThan(other)
}

// SteadySince returns since when all of a Cluster's Machines have been up to date and available. It is zero while they are not,
// while Cluster API or faultline has more of them to replace, and for a Cluster that has none.
func SteadySince(object *clusterv1.Cluster, l *Live) (since time.Time) {
	topology := conditions.Get(object, clusterv1.ClusterTopologyReconciledCondition)
	if topology != nil && topology.Status != metav1.ConditionTrue || TurnOf(object).UnderWay() {
		return time.Time{}
	}
	for entry := range l.deployments {
		// Their MachineSets show a change before the Machines do.
		d := l.Deployment(entry)
		if d.Count(engine.Machine.Active) != d.Replicas || d.Has(engine.Machine.ActiveOutdated) {
			return time.Time{}
		}
	}
	if slices.ContainsFunc(l.Machines, func(m clusterv1.Machine) bool { return !IsAvailable(&m) || IsOutdated(&m) }) {
		return time.Time{}
	}
	for i := range l.Machines {
		since = engine.Later(since, engine.Later(l.Machines[i].CreationTimestamp.Time, changedAt(&l.Machines[i], clusterv1.MachineAvailableCondition)))
	}
	return since
}
