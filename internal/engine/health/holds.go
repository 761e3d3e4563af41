package health

import (
	"cmp"
	"math"
	"slices"
)

// Reason is why a Machine is held.
type Reason string

const (
	// NotHeld is left to the health checks.
	NotHeld Reason = ""
	// ForDomain is in a domain that is silent, is recovering, or is evacuated with its workers kept.
	ForDomain Reason = "Domain"
	// ForLimit is in a pool that has too many unhealthy Machines, or too many remediations under way.
	ForLimit Reason = "Limit"
)

// Holds says why Machines are to be held, by their names. Any other is left to the health checks.
type Holds map[string]Reason

// HoldDomains holds the workers that may hold data in these domains. The control plane's health check may go on, since etcd has other copies.
func HoldDomains(machines []Machine, domains []string) Holds {
	holds := Holds{}
	for _, m := range machines {
		if slices.Contains(domains, m.Domain) && !m.ControlPlane && m.mayHoldData() {
			holds[m.Name] = ForDomain
		}
	}
	return holds
}

// Unlimited stands for a limit that the user has not set.
const Unlimited = math.MaxInt32

// Limits are those of a health check, counted for a whole pool.
type Limits struct {
	// No Machine is remediated unless the number of unhealthy ones lies between these two.
	MinUnhealthy, MaxUnhealthy int32
	MaxInFlight                int32
}

// HoldPool adds the Machines of a pool whose remediation would exceed its limits. It reports whether too many are unhealthy, or too few.
func (h Holds) HoldPool(machines []Machine, limits Limits) (outOfRange bool) {
	var (
		unhealthy []Machine
		inFlight  int32
	)
	for _, m := range machines {
		if m.Deleting {
			inFlight++
		} else if !m.Available {
			unhealthy = append(unhealthy, m)
		}
	}
	n := int32(len(unhealthy))
	outOfRange = n < limits.MinUnhealthy || n > limits.MaxUnhealthy
	// A Machine that has been let through stays so, since its health check may have chosen it already.
	slices.SortStableFunc(unhealthy, func(a, b Machine) int {
		return cmp.Or(cmp.Compare(a.Held, b.Held), a.Since.Compare(b.Since), cmp.Compare(a.Name, b.Name))
	})
	for _, m := range unhealthy {
		switch {
		case h[m.Name] != NotHeld:
		case outOfRange, m.NodeNotReady && inFlight >= limits.MaxInFlight:
			h[m.Name] = ForLimit
		case m.NodeNotReady:
			inFlight++
		}
	}
	return outOfRange
}

// Lacks reports whether a Machine is yet to be given its hold.
func (h Holds) Lacks(m Machine) bool { return h[m.Name] != NotHeld && h[m.Name] != m.Held }

// Releases reports whether a Machine is yet to lose its hold.
func (h Holds) Releases(m Machine) bool {
	return h[m.Name] == NotHeld && m.Held != NotHeld && !m.Deleting
}
