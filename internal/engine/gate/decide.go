package gate

import "github.com/capi-faultline/faultline/internal/engine"

// State says whether Cluster API may replace an entry's outdated Machines.
type State string

const (
	// Ungated is left to Cluster API.
	Ungated State = "Ungated"
	// Open has its turn. Its MachineDeployment is not paused, and has the user's own strategy.
	Open State = "Open"
	// Closed has spec.paused on its MachineDeployment.
	Closed State = "Closed"
)

// Entry is one of a pool's entries, as far as it matters which of its Machines come and go.
type Entry struct {
	Name, Domain string
	// Gate is the state that the rollout wants.
	Gate State
	// NewlyGated says that the stored entry has no gate.
	NewlyGated bool
	// Wanted is the size that the pool engine has given it, and Stored the one that it has in the stored Cluster.
	Wanted, Stored engine.Bounds
	Autoscaled     bool
	// Manual says that a Machine goes only once the user has named it.
	Manual bool
	// ChecksVolumes says that it gives up a Machine only once that is known to have no local volume, or the user has approved it.
	ChecksVolumes bool
	// UsersOnDelete says that the user has given it the OnDelete strategy, and OurOnDelete that faultline has.
	UsersOnDelete, OurOnDelete bool
	// Leaving says that its pool wants no Machines in it.
	Leaving bool
	// DomainHeld says that its domain is silent, recovering, or evacuated with its workers kept.
	DomainHeld bool
	// OwnMachines is the number of its Machines that stand in for no evacuated domain. It is nil between evacuations.
	OwnMachines *int32
	// Replacement is the stored one.
	Replacement Replacement
	// PoolIsReplacing says that an entry of the same pool has a replacement under way.
	PoolIsReplacing bool
	// Blocked says why the MachineDeployment creates no Machine. It is empty if nothing keeps it from that.
	Blocked    engine.Awaited
	Deployment *engine.Deployment
}

// Decision is what is to be stored of an entry, and what the controller is to do once it has been.
type Decision struct {
	Bounds engine.Bounds
	// OnDelete says that faultline gives the entry that strategy.
	OnDelete    bool
	Replacement Replacement
	// OutdatedSet names the MachineSet in which a replacement would be created, unless that is the current one.
	OutdatedSet string
	// Going lists the Machines whose local volumes matter to the decision.
	Going []engine.Machine
	// Actions must be taken in order, and none after one that has failed.
	Actions []engine.Action
	Waits   []engine.Wait
}

// Decide takes one step for an entry.
func Decide(e Entry, at engine.Moment) Decision {
	if e.Deployment == nil {
		return Decision{Bounds: e.Wanted, OnDelete: e.OurOnDelete && e.Gate == Closed}
	}
	p := planner{Entry: e, md: e.Deployment, at: at}
	p.md, p.standInActions = p.findStandIns()
	p.Gate = p.safeGate()
	if p.Replacement.UnderWay() {
		// The replicas would follow a minimum that is raised for a while, so the remembered size does too.
		p.Replacement.Size = p.Wanted.Clamp(p.Replacement.Size)
	}
	p.Replacement = p.nextReplacement()
	p.surplus = p.findSurplus()
	p.size, p.bounds = p.nextSize()
	p.onDelete = p.needsOnDelete()

	d := Decision{Bounds: p.bounds, OnDelete: p.onDelete, Replacement: p.Replacement, Going: p.surplus, Actions: p.actions(), Waits: p.waits()}
	for i := range d.Actions {
		d.Actions[i].Entry = e.Name
	}
	growsFromOldTemplate := p.Gate == Closed && !p.md.ScaledSet().Current && !p.Manual && !p.needsNewTemplate()
	if growsFromOldTemplate {
		d.OutdatedSet = p.md.ScaledSet().Name
	}
	return d
}

// planner is an entry while Decide works on it.
type planner struct {
	Entry
	md *engine.Deployment
	at engine.Moment
	// surplus lists the Machines that must be marked before the entry shrinks, in the order in which they go.
	surplus []engine.Machine
	// size is the number of Machines that the entry is to have.
	size int32
	// bounds are what is to be stored. They ask for more than size until the right Machines have gone.
	bounds engine.Bounds
	// onDelete says that the entry is to have faultline's OnDelete strategy.
	onDelete bool
	// standInActions bring the marks of the stand-ins up to date.
	standInActions []engine.Action
}

func (p *planner) hasOutdated() bool { return p.md.Has(engine.Machine.ActiveOutdated) }

func (p *planner) machines() int32 { return p.md.Count(engine.Machine.Active) }

// presentSize is what the entry has been asking for.
func (p *planner) presentSize() int32 { return min(p.md.Replicas, p.Stored.Max) }

// isRolling reports whether Cluster API is replacing outdated Machines. It then chooses for itself which go.
func (p *planner) isRolling() bool {
	return p.hasOutdated() && (p.Gate != Closed || !p.md.Paused)
}

// canCreateMachines reports whether the MachineDeployment would create a Machine if it were asked to.
func (p *planner) canCreateMachines() bool { return p.Blocked == "" || p.md.HasInterimVersion }
