package pool

import (
	"time"

	"github.com/capi-faultline/faultline/internal/engine"
)

// EntryState is the size and the phase of one entry of a pool, or of an entry that the pool replaces.
type EntryState struct {
	Name, Domain string
	// Origin names the pool or the hand-written entry that it has belonged to so far.
	Origin     string
	Phase      Phase
	Bounds     engine.Bounds
	Autoscaled bool
	// RaisedTo is the stored size, where the gate engine has made that larger than Bounds so that no wrong Machine goes. Otherwise it is 0.
	RaisedTo int32
	// Manual says that a Machine goes only once it is marked.
	Manual bool
	// AwaitsTurn says that another entry replaces this one, and that it may not go before its domain's turn in a rollout.
	AwaitsTurn bool
	// AwaitsSchedule says that it may not be removed while the schedule is closed.
	AwaitsSchedule bool
	// AwaitsVolumes says that it may not be removed yet, because that could lose a local volume.
	AwaitsVolumes bool
	// Target is the number of Machines that a move must have available here.
	Target int32
	// Move is nil at rest, and for an entry that was stored before moves had a mark.
	Move  *Move
	Spill Spill
	Live  Live
}

// Phase is an entry's part in a move. A pool at rest has only Steady and Kept entries, and a pool that moves has no Steady one.
type Phase string

const (
	// Steady asks for its share.
	Steady Phase = "Steady"
	// Growing must reach its target and keep it until the move ends.
	Growing Phase = "Growing"
	// Surplus has more Machines than its share, until the pool can do without them.
	Surplus Phase = "Surplus"
	// Shrinking has given up its surplus, and its autoscaled MachineDeployment is yet to be scaled down.
	Shrinking Phase = "Shrinking"
	// Leaving has no share. It stays as it is until every other entry has its target available.
	Leaving Phase = "Leaving"
	// Kept has no share and stays nevertheless, because its Machines may not be deleted. The pool does not count on them.
	Kept Phase = "Kept"
)

// Move is what a move has to remember. Each of the pool's entries holds a copy.
type Move struct {
	// Size is the number of Machines that the pool must not fall below. It is not cut to an autoscaled pool's
	// bounds, so a bound that is changed and put back during a move loses nothing.
	Size int32
	// Since is when the targets last changed.
	Since time.Time
}

// Live counts what exists of an entry.
type Live struct {
	// Exists says that the entry has a MachineDeployment, and Replicas is what that asks for.
	Exists   bool
	Replicas int32
	// Machines counts those that are not being deleted. The counts below are parts of it, but for Deleting.
	Machines, Available, Deleting int32
	// Starting counts the Machines that have no Node yet. Scaling down deletes them first.
	Starting int32
	// AboutToGo counts those that their MachineSets no longer ask for, even if the MachineDeployment does again, or one that has been replaced.
	AboutToGo int32
	// Marked counts those that have the annotation delete-machine.
	Marked int32
	// RolloutUnavailable is how many Machines a rollout that is under way may have unavailable.
	RolloutUnavailable int32
	// FailedAt is when the oldest unavailable Machine became so. It is zero if there is none, or if that has never had a Node.
	FailedAt time.Time
	// Blocked says why the MachineDeployment creates no Machine. It is empty if nothing keeps it from that.
	Blocked engine.Awaited
}

// HasNoShare reports whether an entry is one that its pool no longer wants.
func (e EntryState) HasNoShare() bool { return e.Phase == Leaving || e.Phase == Kept }

// Asked is the number of Machines that an entry asks for. Under the autoscaler only its MachineDeployment knows.
func (e EntryState) Asked() int32 {
	switch {
	case !e.Autoscaled:
		return e.Bounds.Min
	case e.Phase == Steady:
		// A MachineDeployment above its maximum is counted in full, so that it shrinks only as the pool can spare Machines.
		return max(e.Bounds.Min, e.Live.Replicas)
	}
	return e.Bounds.Clamp(e.Live.Replicas)
}

// Remaining is the number of an entry's Machines that its stored size leaves it.
func (e EntryState) Remaining() int32 { return min(e.Live.Machines, e.storedSize()) }

func (e EntryState) storedSize() int32 { return max(e.Asked(), e.RaisedTo) }

// protected is the number of an entry's Machines that may not go, because the user has not marked them.
func (e EntryState) protected() int32 {
	if !e.Manual {
		return 0
	}
	return e.Live.Machines - e.Live.Marked
}

// joined is the number of an entry's Machines that have a Node.
func (e EntryState) joined() int32 { return e.Live.Machines - e.Live.Starting }

// counts are the Machines that have a Node, and those of them that are available.
type counts struct{ joined, available int32 }

// leftAt returns what is sure to be left of an entry if it asks for this many replicas.
// It assumes the worst: among the Machines that have a Node, Cluster API may delete the available ones first.
func (e EntryState) leftAt(replicas int32) counts {
	scaledAway := e.joined() - min(replicas, e.Asked(), e.Live.Replicas)
	lost := max(scaledAway, min(e.joined(), e.Live.AboutToGo))
	return counts{joined: e.joined() - lost, available: max(0, e.Live.Available-lost)}
}
