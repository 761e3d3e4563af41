package pool

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
)

// planner is a pool while Step works on it.
type planner struct {
	at         engine.Moment
	autoscaled bool
	// domains has an item for each share.
	domains []domainState
	// leaving holds the entries that have no share, and removed those of them that this step takes out of the Cluster.
	leaving, removed []EntryState
	// superfluous names those that it would take out, whatever their volumes.
	superfluous []string
	// wasMoving says that the stored entries are in a move.
	wasMoving bool
	// startsMoving says that an edit has given an entry more Machines than its share, or has taken its share away.
	startsMoving bool
	// targetsChanged says that the targets are not the stored ones, as after an edit.
	targetsChanged bool
	move           Move
	// closed says that the schedule is, and awaitsSchedule that Machines would go but for that.
	closed, awaitsSchedule bool
}

// domainState is one domain's share of the pool, with the entry that it has there.
type domainState struct {
	share Share
	// stored is empty for an entry that is new.
	stored EntryState
	// target is the number of Machines that must be available here.
	target int32
	// spilled is the part of the target that other domains provide.
	spilled int32
	// limit is the most that the entry may ask for. While the entry has a surplus it is above the share, and the entry asks for exactly this.
	limit int32
}

func (d domainState) surplus() int32 { return d.limit - d.share.Bounds.Max }

// needed is the part of the target that the domain must provide itself.
func (d domainState) needed() int32 { return max(0, d.target-d.spilled) }

// reliable counts the Machines that the move may rely on. Those that the autoscaler has added beyond the
// target are there for new work, and replace nothing.
func (d domainState) reliable() counts {
	left := d.stored.leftAt(d.limit)
	if d.surplus() > 0 {
		return left
	}
	return counts{joined: min(left.joined, d.needed()), available: min(left.available, d.needed())}
}

// newPlanner pairs each share with its stored entry. An entry that has no share is leaving.
func newPlanner(want Want, stored []EntryState, at engine.Moment) *planner {
	p := &planner{at: at, autoscaled: want.Autoscaled, closed: want.Closed, domains: make([]domainState, len(want.Shares))}
	byEntry := make(map[string]*domainState, len(want.Shares))
	for i, share := range want.Shares {
		p.domains[i] = domainState{share: share, stored: EntryState{Phase: Steady}, limit: share.Bounds.Max}
		byEntry[share.Entry] = &p.domains[i]
	}
	for _, e := range stored {
		if e.Phase != Steady {
			p.wasMoving = true
		}
		if d := byEntry[e.Name]; d != nil {
			p.addWanted(d, e)
		} else {
			p.addLeaving(e)
		}
	}
	p.move = currentMove(stored, p.startsMoving)
	return p
}

func (p *planner) addWanted(d *domainState, e EntryState) {
	d.stored, d.limit = e, max(d.limit, e.Asked())
	if d.surplus() > 0 && e.Phase != Surplus {
		p.startsMoving = true
	}
	// The last step may have lowered this surplus. Its MachineDeployment is scaled only once Cluster API has seen that,
	// so until then its replicas must not raise the surplus again.
	if e.Phase == Surplus && p.at.Advance && !p.at.Seen {
		d.limit = max(d.share.Bounds.Max, e.Bounds.Max)
	}
}

func (p *planner) addLeaving(e EntryState) {
	if e.Phase != Leaving && e.storedSize() > 0 {
		p.startsMoving = true
	}
	// An entry with no Machines is removed at once, unless it is Leaving already: in a restore, the Cluster comes before its Machines.
	if e.Phase == Leaving || e.Remaining() > 0 || e.protected() > 0 {
		p.leaving = append(p.leaving, e)
	}
}

func (p *planner) clone() *planner {
	c := *p
	c.domains = slices.Clone(p.domains)
	return &c
}

func (p *planner) anyDomain(match func(domainState) bool) bool {
	return slices.ContainsFunc(p.domains, match)
}

// isMoving reports whether the pool is in a move after this step.
func (p *planner) isMoving() bool {
	if len(p.leaving) > 0 || p.anyDomain(func(d domainState) bool { return d.surplus() > 0 }) {
		return true
	}
	if !p.autoscaled {
		return false
	}
	// Cluster API would lower the minimums before it deletes the leaving entries, and the autoscaler would remove the new Nodes in between.
	if len(p.removed) > 0 || p.wasMoving && !p.at.Seen {
		return true
	}
	// Nothing but the move remembers an autoscaled pool's size, until its MachineDeployments ask for it.
	return p.anyDomain(func(d domainState) bool {
		aboveMaximum := d.stored.Live.Replicas > d.share.Bounds.Max
		belowTarget := d.target > max(d.share.Bounds.Min, d.stored.Live.Replicas)
		return aboveMaximum || belowTarget && (p.startsMoving || p.wasMoving)
	})
}

// nextEntries returns the entries that have a share, and then those that are still leaving.
func (p *planner) nextEntries() []EntryState {
	moving, move := p.isMoving(), p.move
	if p.targetsChanged || p.startsMoving || move.Since.IsZero() {
		move.Since = p.at.Now
	}
	entries := make([]EntryState, 0, len(p.domains)+len(p.leaving))
	for _, d := range p.domains {
		e := EntryState{
			Name: d.share.Entry, Domain: d.share.Domain, Phase: Steady, Bounds: d.share.Bounds,
			Autoscaled: p.autoscaled, Spill: d.share.spill, Live: d.stored.Live,
		}
		if moving {
			// The raised minimum keeps the autoscaler from removing the new Nodes, which are still empty.
			e.Phase, e.Bounds.Min, e.Target, e.Move = Growing, d.target, d.target, &move
			if d.surplus() > 0 {
				e.Phase, e.Bounds = Surplus, engine.Exactly(d.limit)
			} else if p.autoscaled && e.Live.Replicas > d.limit {
				e.Phase = Shrinking
			}
		}
		entries = append(entries, e)
	}
	for _, e := range p.leaving {
		e.Bounds = engine.Exactly(e.Asked())
		e.Phase, e.Target, e.Move, e.Spill = Leaving, 0, &move, Spill{}
		entries = append(entries, e)
	}
	return entries
}
