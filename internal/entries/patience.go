package entries

import (
	"cmp"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/pkg/inventory"
)

// Patience is how long a machine may take to come. A wait that lasts longer is called stuck. Zero stands for the default.
type Patience time.Duration

// DefaultPatience suits virtual machines. Bare metal needs more.
const DefaultPatience = Patience(15 * time.Minute)

// Exhausted reports whether a wait has lasted too long.
func (p Patience) Exhausted(since, now time.Time) bool {
	return now.Sub(since) > time.Duration(cmp.Or(p, DefaultPatience))
}

// Overdue reports whether a Machine should have become available long ago.
func (p Patience) Overdue(m *clusterv1.Machine, now time.Time) bool {
	return !inventory.IsAvailable(m) && m.DeletionTimestamp.IsZero() && p.Exhausted(m.CreationTimestamp.Time, now)
}
