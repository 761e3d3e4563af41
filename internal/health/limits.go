package health

import (
	"cmp"
	"math"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
)

// unlimited stands for a limit that the user has not set.
const unlimited = math.MaxInt32

// Limits are those of a health check, counted for a whole pool.
type Limits struct {
	// No Machine is remediated unless the number of unhealthy ones lies between these two.
	leastUnhealthy, mostUnhealthy int32
	mostInFlight                  int32
}

// HoldPool adds the Machines of a pool whose remediation would exceed its limits. It reports whether too many are unhealthy, or too few.
func (h Holds) HoldPool(machines []*clusterv1.Machine, l Limits) (outOfRange bool) {
	var (
		unhealthy []*clusterv1.Machine
		inFlight  int32
	)
	for _, m := range machines {
		if !m.DeletionTimestamp.IsZero() {
			inFlight++
		} else if !cluster.IsAvailable(m) {
			unhealthy = append(unhealthy, m)
		}
	}
	n := int32(len(unhealthy))
	outOfRange = n < l.leastUnhealthy || n > l.mostUnhealthy
	// A Machine that has been let through stays so, since its health check may have chosen it already.
	slices.SortStableFunc(unhealthy, func(a, b *clusterv1.Machine) int {
		return cmp.Or(cmp.Compare(ReasonOf(a), ReasonOf(b)), cluster.UnavailableSince(a).Compare(cluster.UnavailableSince(b)), cmp.Compare(a.Name, b.Name))
	})
	for _, m := range unhealthy {
		switch {
		case h[m.Name] != NotHeld:
		case outOfRange, isNotReady(m) && inFlight >= l.mostInFlight:
			h[m.Name] = ForLimit
		case isNotReady(m):
			inFlight++
		}
	}
	return outOfRange
}
