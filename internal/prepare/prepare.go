package prepare

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/gate"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/health"
	"github.com/capi-faultline/faultline/internal/marks"
)

type entry = entries.Entry

// Write is a Cluster on its way into the API server.
type Write struct {
	Cluster *clusterv1.Cluster
	// Family is that of the ClusterClass that the Cluster names.
	Family classes.Family
	// Old is the Cluster as it is stored, or nil for a new one.
	Old *cluster.State
	// Live is what exists of the Cluster now.
	Live cluster.Inventory
	// Twins holds the MachineSets that a revert has left behind, by entry.
	Twins    map[string]*clusterv1.MachineSet
	Now      time.Time
	Patience engine.StuckAfter
	// Advance lets moves go on even if the write edits nothing. Only faultline's controller writes so,
	// and so applying a manifest again never changes what is stored.
	Advance bool
	// LookAhead waits for no domain's turn, and for no pause to end.
	LookAhead bool
	// Automatic lets the write begin and end the evacuations that are faultline's to begin and end.
	Automatic bool
	Writer    evacuation.Writer
	// EntriesLack reports whether the Cluster's CRD lacks a field of an entry. It may be nil.
	EntriesLack func(path ...string) bool
}

// Verdict is what the rules about changes say of a Write.
type Verdict struct {
	Warnings []string
	Refusals field.ErrorList
	// Pools are those that move or wait.
	Pools []Pool
	// Rollout is nil unless a pool rolls one domain at a time.
	Rollout *rollout.Result
	// Entries holds the engine's decision for each of the pools' entries, by name.
	Entries map[string]gate.Decision
	// Actions are for the controller.
	Actions []engine.Action
	// Destructive says that the Write takes something away, and so should not rest on a stale Live.
	Destructive bool
	// Begun and Expired list the domains whose evacuation faultline itself begins or ends in the Write.
	Begun, Expired []string
	// Health is that of the domains, and Holds names the Machines that the health checks are to pass over.
	Health health.Domains
	Holds  health.Holds
	// Limited lists the pools in which a Machine that has a Node is held for a limit.
	Limited []LimitedPool
}

// Pool is the engine's last step for one pool.
type Pool struct {
	Name string
	Step pool.Result
}

// change is a Write that is being worked on.
type change struct {
	write Write
	// old is never nil: a new Cluster has an empty one.
	old, next *cluster.State
	live      cluster.Live
	// storedTerms are the evacuations before the write, and terms those after it.
	storedTerms, terms evacuation.Terms
	// carried lists the evacuations that go on although the write leaves them out.
	carried []string
	// shares is what the pools are to return to, and own how many Machines each entry has for its own domain meanwhile.
	shares evacuation.Baselines
	own    map[string]int32
	// previous holds the stored entries, and those that a write has dropped without passing the webhook.
	previous map[string]entry
	// sent holds the generated entries that came with the write, and edited says whether that changes anything that they depend on.
	sent   []entry
	edited bool
	// deployments holds what is live of the entries, once it has been read.
	deployments map[string]*engine.Deployment
	verdict     Verdict
}

// Prepare changes the Cluster into what faultline needs stored. Preparing it again changes nothing.
// It returns no Topology for a Cluster that cannot be read. The rules that need no history are the
// caller's to apply.
func (w Write) Prepare() (*cluster.State, Verdict) {
	c := w.begin()
	c.settleEvacuations()
	if !c.read(c.route(w.Cluster, w.Family)) {
		return nil, c.verdict
	}
	c.holdDomains()
	c.releaseClaimed()
	c.edited = c.editsPools()
	c.expandPools()
	c.shares.Store(w.Cluster)
	c.gatePools()
	c.refuseEdits()
	c.next.MarkDomains()
	c.holdPools()
	c.followReturns()
	c.warnOfCarried()
	c.warnOfGivingUp()
	c.shareUpgradeTurns()
	c.checkChanges()
	return c.next, c.verdict
}

// Judge is Prepare for a Cluster that must stay as it is.
func (w Write) Judge() (*cluster.State, Verdict) {
	c := w.begin()
	c.readTerms()
	if c.read(w.Family.Named) {
		c.checkChanges()
	}
	return c.next, c.verdict
}

// Leave is Prepare for a Cluster that moves to a ClusterClass without faultline.
func (w Write) Leave() Verdict {
	c := w.begin()
	c.next = cluster.Foreign(w.Cluster, c.old.ClusterClass)
	c.leavePools()
	cluster.StoreUpgradeTurns(w.Cluster, c.old.Cluster, cluster.UpgradeTurns{})
	c.checkDropped()
	for _, key := range []string{marks.Format, marks.Shares, marks.Returning} {
		delete(w.Cluster.Annotations, key)
	}
	return c.verdict
}

func (w Write) begin() *change {
	c := &change{write: w, old: w.Old, live: cluster.NewLive(w.Cluster, w.Live), deployments: map[string]*engine.Deployment{}}
	if c.old == nil {
		c.old = cluster.Unreadable(&clusterv1.Cluster{}, w.Family.Named)
	}
	// Only the stored Cluster is sure to have a status.
	c.live.Connected, c.live.StuckAfter, c.live.Now, c.live.Reverts = cluster.Connected(c.old.Cluster), w.Patience, w.Now, w.Twins
	c.previous, c.shares, c.own = c.recoverEntries(), evacuation.BaselinesOf(c.old.Cluster), map[string]int32{}
	c.storedTerms = evacuation.TermsOf(c.old.Cluster)
	c.verdict.Health = health.Judge(w.Live, w.Now)
	return c
}

func (c *change) read(clusterClass *clusterv1.ClusterClass) bool {
	t, errs := cluster.Read(c.write.Cluster, clusterClass)
	c.next = t
	c.refuse(errs...)
	return t != nil
}

func (c *change) moment() engine.Moment {
	stored := c.old.Cluster
	unknown := false
	for name, e := range c.previous {
		unknown = unknown || entries.Pool(e) != "" && c.deployment(name).StatusIsMissing()
	}
	halted := (unknown || annotations.IsPaused(stored, stored)) && !c.write.LookAhead
	return engine.Moment{
		Now: c.write.Now, LastWrite: cluster.LastWrite(stored, c.write.Now),
		Seen: cluster.IsSeen(stored) && !halted, Advance: c.write.Advance && !c.edited, Halted: halted,
	}
}

// deployment returns what is live of an entry, or nil.
func (c *change) deployment(name string) *engine.Deployment {
	d, known := c.deployments[name]
	if !known {
		d = c.live.Deployment(name)
		c.deployments[name] = d
	}
	return d
}

func (c *change) isNew() bool { return c.write.Old == nil }

func (c *change) warn(format string, args ...any) {
	c.verdict.Warnings = append(c.verdict.Warnings, fmt.Sprintf(format, args...))
}

func (c *change) refuse(errs ...*field.Error) {
	c.verdict.Refusals = append(c.verdict.Refusals, errs...)
}
