package health

import (
	"maps"
	"slices"
	"time"
)

const (
	// RecoveryPeriod is how long a domain's workers must be available before it counts as recovered.
	RecoveryPeriod = time.Minute
	// outageWindow is how far apart two Nodes may fall silent in one outage. Batteries do not all run out at once.
	outageWindow = 15 * time.Minute
)

// ReturnAfter is how long a domain's workers must be available before an automatic evacuation ends.
func ReturnAfter(evacuateAfter time.Duration) time.Duration {
	return max(RecoveryPeriod, evacuateAfter)
}

// State is what a domain's Machines say of it.
type State int

const (
	// Working may have single Machines that have failed. A domain that has no Machines counts as working.
	Working State = iota
	// Silent has Nodes that have all stopped answering together.
	Silent
	// Recovering has held workers, and is not Silent. It lasts until they have all been available for the RecoveryPeriod.
	Recovering
)

// Domain is the health of one domain.
type Domain struct {
	State State
	// SilentSince is when the last of a Silent domain's Nodes stopped answering.
	SilentSince time.Time
	// Alone names the domain's only Machine, if that is a worker that has stopped answering. Nothing tells its failure from the domain's.
	Alone string
	// Absent names the workers that have had a Node, and are neither available nor known to be gone.
	Absent []string
	// HealthySince is since when it has had an available Machine and no absent worker. It is nil while that is not so.
	HealthySince *time.Time
}

// HealthyFor reports whether a domain has been healthy for this long.
func (d Domain) HealthyFor(period time.Duration, now time.Time) bool {
	return d.HealthySince != nil && now.Sub(*d.HealthySince) >= period
}

// Domains are by name. One that has no Machine with a Node is left out.
type Domains map[string]Domain

// Where lists the domains that match, sorted.
func (d Domains) Where(match func(name string, d Domain) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d)), func(name string) bool { return !match(name, d[name]) })
}

// Judge works out the health of a Cluster's domains from its Machines.
func Judge(machines []Machine, now time.Time) Domains {
	byDomain := map[string][]Machine{}
	for _, m := range machines {
		if m.Domain != "" && (m.Available || m.mayHoldData()) {
			byDomain[m.Domain] = append(byDomain[m.Domain], m)
		}
	}
	domains := make(Domains, len(byDomain))
	for name, in := range byDomain {
		domains[name] = judge(in, now)
	}
	return domains
}

func judge(machines []Machine, now time.Time) (d Domain) {
	var (
		held, heldIsUnsteady                    bool
		silentSince, workersSince, membersSince []time.Time
	)
	for _, m := range machines {
		// Only the held workers count. Otherwise a Machine that joins before the last hold is released would start the recovery again.
		if m.Held == ForDomain {
			held = true
			heldIsUnsteady = heldIsUnsteady || !m.Available || now.Sub(m.Since) < RecoveryPeriod
		}
		switch {
		case m.Available && m.ControlPlane:
			membersSince = append(membersSince, m.Since)
		case m.Available:
			workersSince = append(workersSince, m.Since)
		case !m.ControlPlane:
			d.Absent = append(d.Absent, m.Name)
		}
		if m.Silent {
			silentSince = append(silentSince, m.SilentSince)
		}
	}
	slices.Sort(d.Absent)

	// The control plane's members count only where there is no worker. One that has just returned is no reason to doubt steady workers.
	availableSince := workersSince
	if len(availableSince) == 0 {
		availableSince = membersSince
	}
	if len(d.Absent) == 0 && len(availableSince) > 0 {
		d.HealthySince = new(slices.MaxFunc(availableSince, time.Time.Compare))
	}

	slices.SortFunc(silentSince, func(a, b time.Time) int { return b.Compare(a) })
	allSilent := len(silentSince) == len(machines)
	lastTwoTogether := len(silentSince) > 1 && silentSince[0].Sub(silentSince[1]) <= outageWindow
	switch {
	case allSilent && (lastTwoTogether || held):
		d.State, d.SilentSince = Silent, silentSince[0]
	case heldIsUnsteady:
		d.State = Recovering
	case allSilent && len(machines) == 1 && !machines[0].ControlPlane:
		d.Alone = machines[0].Name
	}
	return d
}
