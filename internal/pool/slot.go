package pool

import "time"

// Phase is an entry's part in a move.
type Phase string

// A pool at rest has only Steady and Kept slots. A pool that moves has no Steady one.
const (
	// Steady asks for its share.
	Steady Phase = "Steady"
	// Growing must reach its target and keep it until the move ends.
	Growing Phase = "Growing"
	// Surplus keeps more machines than its share, until the pool can do without them.
	Surplus Phase = "Surplus"
	// Shrinking has given up its surplus, and its autoscaled MachineDeployment is yet to be scaled down.
	Shrinking Phase = "Shrinking"
	// Leaving has no share. It stays as it is until every other slot has its target available.
	Leaving Phase = "Leaving"
	// Kept has been made up for, and stays as it is while its domain is kept, or while it has Machines that may not go. It has no part in any move.
	Kept Phase = "Kept"
)

// Largest is more machines than any entry has, and keeps sums within an int32.
const Largest = 1 << 19

// Bounds are the fewest and the most machines that an entry allows. They are equal for a fixed size.
type Bounds struct{ Min, Max int32 }

// Exactly returns the bounds of a fixed size.
func Exactly(n int32) Bounds { return Bounds{n, n} }

// Clamp returns the size within the bounds that is nearest to n.
func (b Bounds) Clamp(n int32) int32 { return max(b.Min, min(b.Max, n)) }

// Share is what a pool wants in one domain once it is at rest.
type Share struct {
	Entry, Domain string
	Bounds        Bounds
	// Weight is 0 for a standby.
	Weight int32
	spill  Spill
}

// Want is a pool at rest.
type Want struct {
	Shares []Share
	// Autoscaled says that the cluster autoscaler chooses each entry's size within its bounds.
	Autoscaled bool
	// SpillAfter is how long a domain may fail to provide machines before they spill. With 0 nothing does.
	SpillAfter time.Duration
	// Keep lists the domains in which an entry that has no share stays.
	Keep []string
}

// Slot is one entry of a pool, or one that the pool takes over from.
type Slot struct {
	Entry, Domain string
	// Origin names the pool or the hand-written entry that the slot has belonged to so far.
	Origin     string
	Phase      Phase
	Bounds     Bounds
	Autoscaled bool
	// Raised is the entry's size where Decide has made that larger than Bounds.
	Raised int32
	// Manual says that a Machine goes only once it is marked.
	Manual bool
	// AwaitsTurn says that another entry replaces this one, and that it may not go before its domain's turn.
	AwaitsTurn bool
	// Target is the number of machines that a move must have available here.
	Target int32
	// Move is nil at rest, and for a slot that was stored before moves had a mark.
	Move  *Move
	Spill Spill
	Live  Live
}

// Move is what a move has to remember. Each of its slots holds a copy.
type Move struct {
	// Size is the number of machines that the pool must keep. It is not cut to an autoscaled pool's
	// bounds, so a bound that is changed and put back during a move loses nothing.
	Size int32
	// Since is when the targets last changed.
	Since time.Time
}

// Live is what exists of an entry.
type Live struct {
	// Exists says that the entry has a MachineDeployment, and Replicas is what that asks for.
	Exists   bool
	Replicas int32
	// Machines counts those that are not Deleting.
	Machines, Available, Deleting int32
	// Replacing is how many Machines a rollout that is under way may have unavailable.
	Replacing int32
	// Starting counts the Machines that have no Node yet. Scaling down takes them first.
	Starting int32
	// Going counts those that their MachineSets no longer ask for, even if the MachineDeployment does again, or one that has been replaced.
	Going int32
	// Marked counts those that have the annotation delete-machine.
	Marked int32
	// Held says why the MachineDeployment makes no Machine, if it does not.
	Held Awaited
}

// Shareless reports whether a slot is in a place that its pool does not want.
func (s Slot) Shareless() bool { return s.Phase == Leaving || s.Phase == Kept }

// Asked is the number of machines that a slot asks for. Under the autoscaler only its MachineDeployment knows.
func (s Slot) Asked() int32 {
	switch {
	case !s.Autoscaled:
		return s.Bounds.Min
	case s.Phase == Steady:
		// A MachineDeployment above its maximum is counted in full, so that it shrinks only as the pool can spare machines.
		return max(s.Bounds.Min, s.Live.Replicas)
	}
	return s.Bounds.Clamp(s.Live.Replicas)
}

// Holds is the number of a slot's Machines that are not about to go.
func (s Slot) Holds() int32 { return min(s.Live.Machines, max(s.Asked(), s.Raised)) }

// protected is the number of a slot's Machines that may not go.
func (s Slot) protected() int32 {
	if !s.Manual {
		return 0
	}
	return s.Live.Machines - s.Live.Marked
}

// remaining is what is sure to be left of a slot's machines if it asks for n.
type remaining struct{ joined, available int32 }

// keeping assumes the worst: among Machines that have a Node, Cluster API may delete the available ones first.
func (s Slot) keeping(n int32) remaining {
	lost := max(s.joined()-min(n, s.Asked(), s.Live.Replicas), min(s.joined(), s.Live.Going))
	return remaining{joined: s.joined() - lost, available: max(0, s.Live.Available-lost)}
}

// joined is the size below which scaling down takes a Machine that has a Node.
func (s Slot) joined() int32 { return s.Live.Machines - s.Live.Starting }
