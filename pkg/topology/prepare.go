package topology

import (
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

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

func (v *Verdict) warn(format string, args ...any) {
	v.Warnings = append(v.Warnings, fmt.Sprintf(format, args...))
}

func (v *Verdict) refuse(errs ...*field.Error) { v.Refusals = append(v.Refusals, errs...) }

// change is a Write that is being worked on. The embedded Topology is the new one.
type change struct {
	*Topology
	Verdict
	// old is never nil: a new Cluster has an empty one.
	old         *Topology
	live        inventory.Inventory
	deployments map[string]*clusterv1.MachineDeployment
	machines    func() map[string][]*clusterv1.Machine
}

func (w Write) begin() *change {
	c := &change{old: w.Old, live: w.Live, deployments: w.Live.ByEntry(), machines: sync.OnceValue(w.Live.Workers)}
	if c.old == nil {
		c.old = Unreadable(&clusterv1.Cluster{}, w.Family.Named)
	}
	return c
}

func (c *change) isNew() bool { return c.old.Cluster.Name == "" }

func (c *change) read(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) bool {
	t, errs := Read(cluster, clusterClass)
	c.Topology = t
	c.refuse(errs...)
	return t != nil
}

// Prepare changes the Cluster into what faultline needs stored. Preparing it again changes nothing.
// It returns no Topology for a Cluster that cannot be read. The rules that need no history are the
// caller's to apply.
func (w Write) Prepare() (*Topology, Verdict) {
	c := w.begin()
	if !c.read(w.Cluster, c.route(w.Cluster, w.Family)) {
		return nil, c.Verdict
	}
	c.releaseClaimed()
	c.readWorkers()
	c.expandPools()
	c.markDomains()
	c.readWorkers()
	c.checkChanges()
	return c.Topology, c.Verdict
}

// Judge is Prepare for a Cluster that must stay as it is.
func (w Write) Judge() (*Topology, Verdict) {
	c := w.begin()
	if c.read(w.Cluster, w.Family.Named) {
		c.checkChanges()
	}
	return c.Topology, c.Verdict
}
