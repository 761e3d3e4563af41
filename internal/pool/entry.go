package pool

import "slices"

// Entry is one of a pool's entries, as far as it matters which of its Machines come and go.
type Entry struct {
	Name, Domain string
	Gate         Gate
	// NewlyGated says that the write gives it a gate.
	NewlyGated bool
	// Wanted is the size that Step has given it, and Stored the one that it has in the stored Cluster.
	Wanted, Stored Bounds
	Autoscaled     bool
	// Manual says that a Machine goes only once it is marked.
	Manual bool
	// OwnOnDelete says that the user has given it the OnDelete strategy, and OnDelete that faultline has.
	OwnOnDelete, OnDelete bool
	// Leaving says that it has no share, and DomainHeld that its domain is silent, recovering or kept.
	Leaving, DomainHeld bool
	// Own is the number of its Machines that stand in for no evacuated domain. It is nil between evacuations.
	Own *int32
	// Replacement is the stored one, and PoolReplaces says that another entry of the pool has one.
	Replacement  Replacement
	PoolReplaces bool
	// Held says why the MachineDeployment makes no Machine, if it does not.
	Held Awaited
	// Deployment is nil until Cluster API has made it.
	Deployment *Deployment
}

// Decision is what is to be stored of an entry, and what the controller is to do once it has been.
type Decision struct {
	Bounds Bounds
	// OnDelete says that faultline gives the entry that strategy.
	OnDelete    bool
	Replacement Replacement
	// OutdatedSet names the MachineSet in which a replacement would be made, unless that is the current one.
	OutdatedSet string
	// Actions must be taken in order, and none after one that has failed.
	Actions []Action
	Waits   []Wait
}

// Decide looks after one entry: it keeps its gate, and chooses the Machines that it gives up.
func Decide(e Entry, at Moment) Decision {
	if e.Deployment == nil {
		return Decision{Bounds: e.Wanted, OnDelete: e.OnDelete && e.Gate == Closed}
	}
	s := entryState{Entry: e, md: e.Deployment, at: at}
	s.md, s.standInActions = s.findStandIns()
	s.Gate = s.effectiveGate()
	s.Replacement = s.nextReplacement()
	s.size, s.bounds = s.nextSize()
	s.onDelete = s.needsOnDelete()
	d := Decision{Bounds: s.bounds, OnDelete: s.onDelete, Replacement: s.Replacement, Actions: s.actions(), Waits: s.waits()}
	if running := s.md.running(); s.Gate == Closed && !running.Current && !s.Manual && !s.needsNewTemplate() {
		d.OutdatedSet = running.Name
	}
	return d
}

// entryState is an entry while Decide works on it.
type entryState struct {
	Entry
	md *Deployment
	at Moment
	// size is the number of Machines that the entry is to have. bounds may ask for more, until the right ones have gone.
	size     int32
	bounds   Bounds
	onDelete bool
	// standInActions bring the marks of the stand-ins up to date.
	standInActions []Action
}

// rolls reports whether Cluster API is replacing outdated Machines. It then chooses for itself which go.
func (s *entryState) rolls() bool {
	return s.md.find(Machine.staysOutdated) != nil && (s.Gate != Closed || !s.md.Paused)
}

// Verb is something that only the controller can do, because no field of an entry asks for it.
type Verb string

// The verbs are grouped by what they write.
const (
	// Pause closes the gate, and Unpause opens it. Both also set the strategy, which is all that SetStrategy does.
	Pause       Verb = "Pause"
	Unpause     Verb = "Unpause"
	SetStrategy Verb = "SetStrategy"
	// Repoint takes a MachineDeployment back to the templates that a revert has made again under new names.
	Repoint Verb = "Repoint"
	// ScaleDeployment and ScaleSet set replicas. CancelSurge is ScaleSet for a gate that is about to close.
	ScaleDeployment Verb = "ScaleDeployment"
	ScaleSet        Verb = "ScaleSet"
	CancelSurge     Verb = "CancelSurge"
	// Mark annotates a Machine with delete-machine, Unmark takes that back, and Remediate deletes one.
	Mark      Verb = "Mark"
	Unmark    Verb = "Unmark"
	Remediate Verb = "Remediate"
	// NoteStandIn records on a Machine that an evacuation has made it, and ForgetStandIn takes that back.
	NoteStandIn   Verb = "NoteStandIn"
	ForgetStandIn Verb = "ForgetStandIn"
)

// Action is one write to an entry's MachineDeployment, or to one of its MachineSets or Machines.
type Action struct {
	Do    Verb
	Entry string
	// Name is the MachineSet's or the Machine's.
	Name     string
	Replicas int32
	// OnDelete chooses between the two strategies.
	OnDelete bool
}

// Closes reports whether an action closes a gate. Only that is done before the Cluster is stored as it has been decided.
func (a Action) Closes() bool { return a.Do == Pause || a.Do == CancelSurge }

func (s *entryState) actions() []Action {
	actions := s.nextActions()
	for i := range actions {
		actions[i].Entry = s.Name
	}
	return actions
}

func (s *entryState) nextActions() []Action {
	switch {
	case s.mustPause():
		return s.pause()
	case s.at.Halted:
		return nil
	case s.mayRepoint():
		return []Action{{Do: Repoint}}
	case !s.at.Seen:
		return nil
	case s.mustUnpause():
		return []Action{{Do: Unpause, OnDelete: s.OwnOnDelete}}
	case s.Gate == Closed && s.md.Paused && s.md.OnDelete != (s.onDelete || s.OwnOnDelete):
		return []Action{{Do: SetStrategy, OnDelete: !s.md.OnDelete}}
	case s.needsScaling():
		return []Action{{Do: ScaleDeployment, Replicas: s.bounds.Clamp(s.md.Replicas)}}
	case s.bounds.Clamp(s.md.Replicas) != s.md.Replicas:
		return nil
	}
	if m := s.replaceable(); m != nil && !m.Marked {
		return []Action{{Do: Mark, Name: m.Name}}
	}
	if m := s.failedSuccessor(); m != nil {
		return []Action{{Do: Remediate, Name: m.Name}}
	}
	if m := s.strayMark(); m != nil {
		return []Action{{Do: Unmark, Name: m.Name}}
	}
	if len(s.standInActions) > 0 {
		return s.standInActions
	}
	if actions := s.markStandIns(s.size); len(actions) > 0 {
		return actions
	}
	if s.Gate != Closed || !s.md.Paused || !s.md.Observed || s.md.shrinking() {
		return nil
	}
	return s.behindGate()
}

// strayMark returns a Machine that faultline has marked, and that is no longer to go.
func (s *entryState) strayMark() *Machine {
	if s.md.count(Machine.stays) > s.size && !s.Manual || s.md.shrinking() {
		return nil
	}
	return s.md.find(func(m Machine) bool {
		return m.stays() && m.MarkedByUs && m.Name != s.Replacement.Machine && !m.Requested && !slices.Contains(s.neverJoined(), m.Name)
	})
}

// needsScaling reports whether a MachineDeployment is outside its bounds, and nobody else will mend that. The autoscaler
// leaves such a one alone, and Cluster API writes nothing to one that awaits an upgrade.
func (s *entryState) needsScaling() bool {
	unattended := s.Autoscaled || s.Held == UpgradeTurn || s.Held == DeferredUpgrade
	return unattended && s.bounds.Clamp(s.md.Replicas) != s.md.Replicas
}

func (s *entryState) waits() (waits []Wait) {
	add := func(w Wait) {
		w.Entry, w.Domain = s.Name, s.Domain
		waits = append(waits, w)
	}
	if s.Gate != Ungated && s.md.Unknown() {
		add(Wait{For: Status, Since: s.md.latest(madeAt)})
		return waits
	}
	if s.needsScaling() {
		add(Wait{For: Scaling, Machines: s.bounds.Clamp(s.md.Replicas), Since: s.at.Written})
	}
	if s.Gate == Closed && s.needsCurrentSet(s.size) {
		add(Wait{For: CurrentSet, Since: later(s.md.GatedAt, s.at.Written)})
	}
	for _, m := range s.md.Machines {
		manual := s.Manual && !s.Leaving && !m.Marked
		switch {
		case m.Name == s.Replacement.Machine:
			add(Wait{For: Successor, Machine: m.Name, Since: s.Replacement.Since})
		case s.awaitsReplacement(m):
			add(Wait{For: ReplacementStart, Machine: m.Name})
		case s.OwnOnDelete && !s.Manual && !s.Leaving && m.staysOutdated() && m.Unhealthy:
			add(Wait{For: Remediation, Machine: m.Name})
		case manual && m.failed():
			add(Wait{For: Repair, Machine: m.Name})
		case manual && m.staysOutdated():
			add(Wait{For: Update, Machine: m.Name})
		}
	}
	if surplus := s.md.count(Machine.staysUnmarked) - s.surged(s.Wanted.Max); s.Manual && surplus > 0 {
		add(Wait{For: Marks, Machines: surplus})
	}
	return waits
}
