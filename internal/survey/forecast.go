package survey

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/controlplane"
	"github.com/capi-faultline/faultline/internal/status"
)

// Forecast counts what becomes of a Cluster's Machines by the time that all have moved.
type Forecast struct {
	// Kept are those that stay in the evacuated domains.
	Made, Kept, Deleted int32
	// Stuck says what would keep that from ending.
	Stuck []string
}

// Forecast is for a survey of a write that evacuates these domains, or ends that.
func (s Survey) Forecast(domains []string) (f Forecast) {
	t := s.Review.Topology
	if t == nil {
		return f
	}
	terms := evacuation.TermsOf(t.Cluster)
	for _, g := range s.Status().Groups {
		manual := g.Kind == status.Pool && t.Layout.Pool(g.Name) != nil && t.IsManualPool(t.Layout.Pool(g.Name))
		for domain, c := range g.Domains {
			after := c.Wanted
			if c.Kept || manual {
				after = max(c.Wanted, c.Machines)
			}
			f.Made, f.Deleted = f.Made+max(0, after-c.Machines), f.Deleted+max(0, c.Machines-after)
			if _, evacuated := terms[domain]; evacuated && slices.Contains(domains, domain) {
				f.Kept += min(after, c.Machines)
			}
		}
	}
	f.Stuck = s.stayingMembers(domains)
	for _, n := range s.Notes {
		// The provider follows an edit only once that has been made.
		early := s.Rebalance.Wait == controlplane.ForProvider && slices.Contains(s.Rebalance.Notes, n)
		if n.Kind() == "Stuck" && !early {
			f.Stuck = append(f.Stuck, n.Message)
		}
	}
	return f
}
