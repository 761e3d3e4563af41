package adopt

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Domains returns the domains to declare for a Cluster that declares none: those that its workers use, and those that the
// provider offers its control plane. Only the latter are the control plane's, so it is given no other than it has.
func Domains(t *cluster.State, offered []clusterv1.FailureDomain) []api.FailureDomain {
	names, controlPlane := sets.New(t.Layout.KnownDomains()...).Insert(t.Layout.Variables.Domain()), sets.New[string]()
	for _, e := range t.Entries() {
		names.Insert(t.Domain(e))
	}
	for _, d := range offered {
		if ptr.Deref(d.ControlPlane, false) {
			controlPlane.Insert(d.Name)
		}
	}
	var domains []api.FailureDomain
	for _, name := range sets.List(names.Union(controlPlane).Delete("")) {
		d := api.FailureDomain{Name: name}
		if !controlPlane.Has(name) {
			d.ControlPlane = new(false)
		}
		domains = append(domains, d)
	}
	return domains
}

// Manifest returns a copy of a Cluster with this placement, and without the entries that its pools generate or adopt.
func Manifest(object *clusterv1.Cluster, p api.Placement) *clusterv1.Cluster {
	object = object.DeepCopy()
	t := &object.Spec.Topology
	t.Workers.MachineDeployments = slices.DeleteFunc(t.Workers.MachineDeployments, func(e entries.Entry) bool {
		return entries.Pool(e) != "" || slices.ContainsFunc(p.WorkerPools, func(p api.WorkerPool) bool {
			return slices.ContainsFunc(p.PerDomain, func(d api.PoolDomain) bool { return d.Entry == e.Name })
		})
	})
	for i := range t.Workers.MachineDeployments {
		e := &t.Workers.MachineDeployments[i]
		if cluster.HasFilledInDomain(*e) {
			e.FailureDomain = ""
		}
		entries.StripAll(e)
	}
	i := slices.IndexFunc(t.Variables, func(v clusterv1.ClusterVariable) bool { return v.Name == api.PlacementVariable })
	if i < 0 {
		i, t.Variables = len(t.Variables), append(t.Variables, clusterv1.ClusterVariable{Name: api.PlacementVariable})
	}
	t.Variables[i].Value.Raw, _ = json.Marshal(p) // all that is in it has come from JSON
	return object
}
