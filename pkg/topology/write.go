package topology

import (
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/legacy"
	"github.com/capi-faultline/faultline/internal/prepare"
	inner "github.com/capi-faultline/faultline/internal/topology"
	"github.com/capi-faultline/faultline/pkg/classes"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

// Write is a Cluster on its way into the API server.
type Write struct {
	Cluster *clusterv1.Cluster
	// Family is that of the ClusterClass that the Cluster names.
	Family classes.Family
	// Old is the Cluster as it is stored, or nil for a new one.
	Old *Topology
	// Live is what exists of the Cluster now.
	Live inventory.Inventory
}

// Verdict is what the rules about changes say of a Write.
type Verdict struct {
	Warnings []string
	Refusals field.ErrorList
	// Moves are the pools that are waiting for new machines.
	Moves []Move
	// Destructive says that the Write takes something away, and so should not rest on a stale Live.
	Destructive bool
}

// Move is a pool that keeps its old machines until its new ones are available.
type Move struct {
	Pool string
	// Targets are the machines that must be available, by domain.
	Targets map[string]int32
	// Leaving names the entries that then go.
	Leaving []string
}

// Prepare changes the Cluster into what faultline needs stored. It returns no Topology for a Cluster
// that cannot be read. The rules that need no history are the caller's to apply.
func (w Write) Prepare() (*Topology, Verdict) { return w.run(prepare.Write.Prepare) }

// Judge is Prepare for a Cluster that must stay as it is.
func (w Write) Judge() (*Topology, Verdict) { return w.run(prepare.Write.Judge) }

func (w Write) run(step func(prepare.Write) (*inner.Topology, prepare.Verdict)) (*Topology, Verdict) {
	t, v := step(prepare.Write{Cluster: w.Cluster, Family: w.Family, Old: w.Old.inner(), Live: w.Live, Now: time.Now(), Advance: true})
	return released(t), Verdict{Warnings: v.Warnings, Refusals: v.Refusals, Moves: legacy.Moves[Move](v.Pools), Destructive: v.Destructive}
}
