package health

import (
	"maps"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
)

const (
	// Steady is how long a domain's workers must be available before it counts as recovered.
	Steady = time.Minute
	// together is how far apart two Nodes may fall silent in one outage. Batteries do not all run out at once.
	together = 15 * time.Minute
)

// ReturnAfter is how long a domain's workers must be available before an automatic evacuation ends.
func ReturnAfter(evacuateAfter time.Duration) time.Duration { return max(Steady, evacuateAfter) }

// State is what a domain's Machines say of it.
type State string

const (
	// Working may have single Machines that have failed.
	Working State = ""
	// Silent has Nodes that have all stopped answering together.
	Silent State = "Silent"
	// Recovering has held workers, and is not Silent. It lasts until they have all been available for a while.
	Recovering State = "Recovering"
)

// Domain is the health of one domain.
type Domain struct {
	State State
	// SilentSince is when the last of a Silent domain's Nodes stopped answering.
	SilentSince time.Time
	// Absent names the workers that have had a Node, and are neither available nor known to be gone.
	Absent []string
	// HealthySince is since when it has had an available Machine and no absent worker. It is nil while that is not so.
	HealthySince *time.Time
}

// HealthyFor reports whether a domain has been healthy for this long.
func (d Domain) HealthyFor(period time.Duration, now time.Time) bool {
	return d.HealthySince != nil && now.Sub(*d.HealthySince) >= period
}

// Domains are by name. One that has no Machine with a Node is absent.
type Domains map[string]Domain

// Judge reads the health of a Cluster's domains from its Machines.
func Judge(live cluster.Inventory, now time.Time) Domains {
	machines := map[string][]*clusterv1.Machine{}
	for i := range live.Machines {
		if m := &live.Machines[i]; m.Spec.FailureDomain != "" && (mayHoldData(m) || cluster.IsAvailable(m)) {
			machines[m.Spec.FailureDomain] = append(machines[m.Spec.FailureDomain], m)
		}
	}
	domains := make(Domains, len(machines))
	for name, list := range machines {
		domains[name] = judge(list, now)
	}
	return domains
}

func judge(machines []*clusterv1.Machine, now time.Time) (d Domain) {
	var (
		held                     bool
		silent, workers, members []time.Time
	)
	for _, m := range machines {
		held = held || ReasonOf(m) == ForDomain
		switch available := cluster.IsAvailable(m); {
		case available && cluster.IsControlPlane(m):
			members = append(members, changedAt(m, clusterv1.MachineAvailableCondition))
		case available:
			workers = append(workers, changedAt(m, clusterv1.MachineAvailableCondition))
		case !cluster.IsControlPlane(m):
			d.Absent = append(d.Absent, m.Name)
		}
		if IsSilent(m) {
			silent = append(silent, changedAt(m, clusterv1.MachineNodeReadyCondition))
		}
	}
	slices.Sort(d.Absent)
	if len(workers) == 0 {
		workers = members // a member that has just returned is no reason to doubt a domain whose workers are steady
	}
	if len(d.Absent) == 0 && len(workers) > 0 {
		d.HealthySince = new(slices.MaxFunc(workers, time.Time.Compare))
	}
	slices.SortFunc(silent, func(a, b time.Time) int { return b.Compare(a) })
	fellTogether := len(silent) > 1 && silent[0].Sub(silent[1]) <= together
	switch {
	case len(silent) == len(machines) && (fellTogether || held):
		d.State, d.SilentSince = Silent, silent[0]
	case held && !d.HealthyFor(Steady, now):
		d.State = Recovering
	}
	return d
}

// Where lists the domains that match, sorted.
func (d Domains) Where(match func(name string, d Domain) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d)), func(name string) bool { return !match(name, d[name]) })
}
