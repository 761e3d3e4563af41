package review

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/gate"
	"github.com/capi-faultline/faultline/internal/engine/health"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/workload"
)

// Request is a write of a Cluster. Mode, Now and StuckAfter must be set.
type Request struct {
	// Stored is nil for a new Cluster.
	Cluster, Stored *clusterv1.Cluster
	Mode            Mode
	// Writer says what an Edit means by leaving an evacuation out.
	Writer     evacuation.Writer
	Now        time.Time
	StuckAfter engine.StuckAfter
	// Today, if set, stands for Now where the schedule is read. A plan has no Now of its own.
	Today time.Time
	// Inherited says that the Cluster stands for one that is stored already, so that what only a new edit may not do is a warning.
	Inherited bool
	// Unproven says that the caller has not shown that it can read the stored Cluster, and so is to learn nothing of its live objects.
	Unproven bool
	// Planned says that the write is only planned, so that no answer will come from the workload cluster.
	Planned bool
	// LookAhead is for a plan, which asks how things end. It waits for no domain's turn, and for no pause to end.
	LookAhead bool
}

// Mode says how much a review may change.
type Mode string

const (
	// Advance lets moves, rollouts and evacuations go on. Only faultline's controller writes so, and
	// therefore applying a manifest again never changes what is stored.
	Advance Mode = "Advance"
	// Edit is for any other writer. It changes generated entries only as far as the write edits what they come from.
	Edit Mode = "Edit"
	// Validate changes nothing.
	Validate Mode = "Validate"
)

// Outcome is what becomes of a write.
type Outcome struct {
	// Cluster is what is to be stored. It is nil where faultline leaves the write as it is.
	Cluster *clusterv1.Cluster
	// State is that Cluster, read. It is nil for one that faultline does not place or cannot read, and then only the messages below are set.
	State *cluster.State

	Refusals field.ErrorList
	Warnings []string
	// Forecast says which Machines the write replaces.
	Forecast []string

	// Pools holds the pool engine's result for each pool that moves or waits.
	Pools []Pool
	// Rollout is nil unless a pool rolls one domain at a time.
	Rollout *rollout.Result
	// Staging is nil unless a change waits for its turns in a Cluster that has rollout.after.
	Staging *Staging
	// Entries holds the gate engine's decision for each of the pools' entries, by name.
	Entries map[string]gate.Decision
	// Actions are for the controller.
	Actions []engine.Action
	// Question is what the decisions need to know of the workload cluster.
	Question workload.Question
	// Holds names the Machines that the health checks are to skip.
	Holds health.Holds
	// Limited lists the pools in which a Machine that has a Node is held for a limit.
	Limited []LimitedPool
	// Begun and Expired list the domains whose evacuation faultline itself begins or ends in this write.
	Begun, Expired []string
	ControlPlane   ControlPlane
	// Samples are only a survey's.
	Samples Samples
	// ReadFailed says that an object which the review can do without could not be read, so that it is worth trying again.
	ReadFailed bool

	// halted says that the Cluster is paused, or that a status is missing. Only the controller's review sets it.
	halted bool
	// nextChange is when the schedule next opens or closes.
	nextChange time.Time
	// difference is what TakesAway is derived from.
	difference difference
}

// Pool is the pool engine's result for one pool.
type Pool struct {
	Name string
	pool.Result
}

// Run reviews a write. It changes neither of the request's Clusters.
func Run(ctx context.Context, r kube.Reader, req Request) (Outcome, error) {
	if req.Mode == "" || req.Now.IsZero() || req.StuckAfter == 0 {
		return Outcome{}, errors.New("a review needs a mode, a time and a limit for waits")
	}
	in, err := read(ctx, r, req)
	if err != nil || in.cluster == nil {
		return Outcome{Warnings: in.warnings, Refusals: in.refusals}, err
	}
	if in.leavesFaultline() {
		return newChange(in).leave(), nil
	}

	c := newChange(in)
	c.automatic = req.Mode == Advance
	o, err := c.run(ctx)
	if err != nil || len(o.Refusals) == 0 || len(o.Begun)+len(o.Expired) == 0 {
		return o, err
	}
	// An evacuation or a return that faultline would make by itself is refused. That must not hold up everything else.
	without, err := newChange(in).run(ctx)
	without.Warnings = append(without.Warnings, warnOfRefusedEvacuation(o, without)...)
	return without, err
}

// run takes a write through the stages that follow reading.
func (c *change) run(ctx context.Context) (Outcome, error) {
	if c.Mode == Validate {
		c.checkTerms()
		c.readNext(c.family.Named)
	} else {
		c.decide(ctx)
	}
	if c.next == nil {
		// Only what is newly wrong with the placement is refused, so that a write which mends something else can pass.
		return Outcome{Warnings: c.out.Warnings, Refusals: refusal.Added(c.out.Refusals, c.unreadable)}, nil
	}
	if err := c.check(ctx); err != nil {
		return Outcome{}, err
	}
	c.forecast()
	return c.outcome(), nil
}

// decide changes the Cluster into what faultline needs stored. Deciding again on the result changes nothing.
func (c *change) decide(ctx context.Context) {
	c.decideEvacuations()
	c.readNext(c.decideClass())
	if c.next == nil {
		return
	}
	c.readSchedule()
	c.holdDomains()
	c.releaseClaimedEntries()
	c.edited = c.editsPools()

	c.decidePools(ctx) // how many Machines each domain has
	c.decideGates(ctx) // whose turn it is, and which Machines go
	c.askWorkloadCluster()
	c.checkGeneratedEntries()
	c.next.MarkDomains()
	c.holdPools()
	c.trackReturns()
	c.warnOfEvacuations()
	c.decideUpgradeSlots()
	c.readRedefinitions(ctx)
	c.decideControlPlane()
	marks.Stamp(c.object)
}

// check applies the rules. Those about the change come first, then those about the Cluster as it will be.
// The rules about generated entries have run in decide, since they need what the engines were given.
func (c *change) check(ctx context.Context) error {
	if c.Mode == Validate {
		c.readRedefinitions(ctx)
	}
	c.checkRemovedDomains()
	c.checkDroppedEntries()
	c.checkReplaces()
	c.checkAdoptions()
	c.checkRenamedEntries()
	c.checkStorageGroups()
	c.checkNewEvacuations()
	c.checkFreeze()
	c.out.Warnings = append(c.out.Warnings, c.warnings...)

	if err := c.checkClassName(ctx); err != nil {
		return err
	}
	c.checkLayout()
	c.checkNewMistakes()
	if c.Mode != Validate {
		c.warnOfWorkers(ctx)
	}
	c.checkControlPlane(ctx)
	return nil
}

// forecast says which Machines the write replaces.
func (c *change) forecast() {
	if c.isNew() {
		return
	}
	c.out.Forecast = c.out.ControlPlane.Forecast(c.old, len(c.redefinedDomains())+len(EditedSettings(c.old, c.next)) > 0)
	if c.Mode == Edit {
		c.out.Forecast = slices.Concat(c.out.Forecast, c.forecastWorkers(), c.forecastSchedule())
	}
}
