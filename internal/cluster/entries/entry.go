// Package entries reads and writes the entries of a topology's workers.machineDeployments: their marks,
// their sizes, and the states that the pool engine works on.
package entries

import (
	"reflect"
	"strconv"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Entry is one item of workers.machineDeployments.
type Entry = clusterv1.MachineDeploymentTopology

// Of returns a Cluster's entries.
func Of(cluster *clusterv1.Cluster) []Entry { return cluster.Spec.Topology.Workers.MachineDeployments }

// ByName indexes entries. Of two with one name, the later wins.
func ByName(list []Entry) map[string]Entry {
	named := make(map[string]Entry, len(list))
	for _, e := range list {
		named[e.Name] = e
	}
	return named
}

// Pool returns the pool that an entry belongs to, or "" for a hand-written one.
func Pool(e Entry) string { return e.Metadata.Labels[api.PoolLabel] }

// IsLeaving reports whether a pool keeps an entry only until its new machines are available.
func IsLeaving(e Entry) bool {
	return placement.Worker{Labels: e.Metadata.Labels, Annotations: e.Metadata.Annotations}.Leaving()
}

// Same is Semantic.DeepEqual for entries, with a shortcut for the usual case.
func Same(a, b Entry) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }

// Sizing says who chooses an entry's size.
type Sizing int

const (
	// Fixed is an entry with replicas.
	Fixed Sizing = iota
	// Autoscaled is an entry with the cluster autoscaler's bounds.
	Autoscaled
	// Unsized is an entry with neither, whose MachineDeployment anyone may scale.
	Unsized
)

// Size is how large an entry is.
type Size struct {
	Sizing Sizing
	// Bounds are zero for an Unsized entry.
	Bounds engine.Bounds
}

// SizeOf returns an entry's size. class holds the annotations of its MachineDeployment class, which may give the bounds.
func SizeOf(e Entry, class map[string]string) Size {
	if e.Replicas != nil {
		return Size{Sizing: Fixed, Bounds: engine.Exactly(*e.Replicas)}
	}
	annotations := e.Metadata.Annotations
	if len(class) > 0 {
		annotations = labels.Merge(class, annotations)
	}
	read := func(key string) int32 {
		n, _ := strconv.ParseInt(annotations[key], 10, 32) // Cluster API refuses one that is no number
		return int32(n)
	}
	size := Size{Sizing: Autoscaled, Bounds: engine.Bounds{Min: read(clusterv1.AutoscalerMinSizeAnnotation), Max: read(clusterv1.AutoscalerMaxSizeAnnotation)}}
	if _, bounded := annotations[clusterv1.AutoscalerMaxSizeAnnotation]; !bounded {
		size.Sizing = Unsized
	}
	return size
}

// Deferred names the entries whose upgrade the user has deferred, or holds by an entry before them.
func Deferred(list []Entry) sets.Set[string] {
	deferred, held := sets.New[string](), false
	for _, e := range list {
		by, defers := e.Metadata.Annotations[clusterv1.ClusterTopologyDeferUpgradeAnnotation]
		_, holds := e.Metadata.Annotations[clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation]
		held = held || holds
		if held || defers && by != marks.Ours {
			deferred.Insert(e.Name)
		}
	}
	return deferred
}
