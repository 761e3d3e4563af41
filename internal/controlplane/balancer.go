package controlplane

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// CheckBalancer refuses a change of domains that would cut the API server off, on a provider whose load balancer
// drops a domain at once, and takes up a new list only when its length changes.
func (s Situation) CheckBalancer(old *cluster.State) field.ErrorList {
	if !s.Quirks.BalancesByCount || s.Lever() == Hosted || old == nil || len(s.domains()) == 0 || slices.Equal(old.Layout.ControlPlane, s.domains()) {
		return nil
	}
	// The load balancer has what the provider offers, which can be behind the Cluster.
	behind := Offered(old.Cluster)
	if len(behind) == 0 {
		behind = old.Layout.ControlPlane
	}
	path, added := placement.Path.Child("failureDomains"), sets.List(sets.New(s.domains()...).Delete(behind...))
	if len(added) > 0 && len(behind) == len(s.domains()) {
		return field.ErrorList{refusal.LoadBalancer.Forbidden(path,
			"the provider updates its load balancer only when the number of the control plane's zones changes, so %s would stay outside it; "+
				"add zones in one write, wait until the Cluster's status.failureDomains lists them, and evacuate or withdraw the others in a second", words.List(added))}
	}
	running := slices.DeleteFunc(slices.Clone(s.Members), func(m *clusterv1.Machine) bool {
		return !cluster.IsAvailable(m) || m.Spec.FailureDomain == ""
	})
	if len(running) == 0 || slices.ContainsFunc(running, func(m *clusterv1.Machine) bool { return !s.layout().isOutside(m) }) {
		return nil
	}
	return field.ErrorList{refusal.LoadBalancer.Forbidden(path,
		"the provider's load balancer drops a zone at once, and no control-plane Machine is running in %s, so the API server would be cut off; "+
			"first keep the present zones beside those, and raise the control plane's replicas until a Machine is available there", words.List(s.domains()))}
}
