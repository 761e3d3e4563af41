package health

import (
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
)

// Holds says why Machines are to be held, by their names. Any other is left to the health checks.
type Holds map[string]Reason

// HoldDomains holds the workers that may hold data in these domains. The control plane's health check may go on, since etcd has other copies.
func HoldDomains(live cluster.Inventory, domains []string) Holds {
	holds := Holds{}
	for i := range live.Machines {
		if m := &live.Machines[i]; slices.Contains(domains, m.Spec.FailureDomain) && !cluster.IsControlPlane(m) && mayHoldData(m) {
			holds[m.Name] = ForDomain
		}
	}
	return holds
}

// Lacks reports whether a Machine is yet to be given its hold.
func (h Holds) Lacks(m *clusterv1.Machine) bool {
	return h[m.Name] != NotHeld && h[m.Name] != ReasonOf(m)
}

// Releases reports whether a Machine is yet to lose its hold.
func (h Holds) Releases(m *clusterv1.Machine) bool {
	return h[m.Name] == NotHeld && ReasonOf(m) != NotHeld && m.DeletionTimestamp.IsZero()
}
