package engine

// MaxMachines is more Machines than any entry has. Counts are cut to it, so that their sums fit an int32.
const MaxMachines = 1 << 19

// Bounds are the fewest and the most Machines that an entry allows. They are equal for a fixed size.
type Bounds struct{ Min, Max int32 }

// Exactly returns the bounds of a fixed size.
func Exactly(n int32) Bounds { return Bounds{n, n} }

// Clamp returns the size within the bounds that is nearest to n.
func (b Bounds) Clamp(n int32) int32 { return max(b.Min, min(b.Max, n)) }
