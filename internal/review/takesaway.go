package review

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/pool"
)

// difference is a Cluster before and after a write.
type difference struct {
	old, next *cluster.State
	// resizes says that the pools' entries have been sized anew for an edit.
	resizes bool
	// missedWrite says that the stored Cluster may lack entries that still have Machines.
	missedWrite bool
}

// TakesAway reports whether a write removes or shrinks something. Whether it may, and what it then costs, depends on the
// live Machines, so such a write should not be decided from a cache.
func (o Outcome) TakesAway() bool {
	d := o.difference
	if d.next == nil {
		return false
	}
	cutsLoadBalancer := o.ControlPlane.Quirks.BalancesByCount && movesControlPlane(d.old, d.next)
	return d.missedWrite || cutsLoadBalancer || d.changesDomain() || d.takesFromEntry()
}

// changesDomain reports whether a domain goes, or becomes another place under its name.
func (d difference) changesDomain() bool {
	for _, was := range d.old.Layout.FailureDomains {
		is := d.next.Layout.Domain(was.Name)
		if is == nil || changesStorageGroup(was, *is) {
			return true
		}
	}
	return len(redefinedDomains(d.old, d.next)) > 0
}

func (d difference) takesFromEntry() bool {
	if d.resizes && slices.ContainsFunc(d.next.Entries(), entries.IsResized) {
		return true
	}
	next := entries.ByName(d.next.Entries())
	return slices.ContainsFunc(d.old.Entries(), func(was entry) bool {
		is, stays := next[was.Name]
		switch {
		case !stays:
			return d.resizes || d.next.ResponsiblePool(was) == nil
		case d.next.PoolOf(is) == nil:
			leavesPool := entries.Pool(was) != "" && d.next.ResponsiblePool(was) != nil
			return leavesPool || d.next.Size(is) != d.old.Size(was)
		}
		return d.resizes && takesFromPooledEntry(was, is)
	})
}

func takesFromPooledEntry(was, is entry) bool {
	before, after := entries.StateOf(was), entries.StateOf(is)
	wasUnderWay := before.Phase != pool.Steady || entries.IsResized(was)
	shrinks := after.Bounds.Max < before.Bounds.Max || before.Autoscaled != after.Autoscaled
	// A move takes an autoscaled entry's size, and a manual entry's marks, from what is live.
	movesByLive := after.Phase != pool.Steady && (after.Autoscaled || after.Manual && after.HasNoShare())
	losesProtection := before.Manual && !after.Manual || entries.HasOurOnDelete(was) != entries.HasOurOnDelete(is)
	nameIsTaken := !after.HasNoShare() && (before.Domain != after.Domain || entries.Pool(was) != "" && before.Origin != after.Origin)
	return wasUnderWay || shrinks || movesByLive || losesProtection || nameIsTaken
}
