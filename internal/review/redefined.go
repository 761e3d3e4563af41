package review

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/nutanix"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
)

// Redefinition is how far the control plane is from the Nutanix domains whose block has changed.
type Redefinition struct {
	// Stale names the members that were made from an earlier definition.
	Stale sets.Set[string]
	// Undefined are the domains whose new definition the NutanixCluster lacks.
	Undefined []string
	// edited says that this write changes a block.
	edited bool
}

// followRedefinitions looks only at domains whose block a write has changed. Machines that differ for any other reason stay.
func (o *Outcome) followRedefinitions(ctx context.Context, r kube.Reader, old *cluster.State) (pending []string, err error) {
	marked := placement.ParseEvacuation(old.Cluster.Annotations[marks.Redefined])
	for _, name := range o.Topology.Layout.DomainNames() {
		declared, before := nutanix.Declared(o.Topology.Layout.Domain(name)), old.Layout.Domain(name)
		edited := declared != nutanix.Declared(before)
		if !edited && !slices.Contains(marked, name) {
			continue
		}
		o.Redefinition.edited = o.Redefinition.edited || edited
		o.Verdict.Destructive = o.Verdict.Destructive || edited
		open, err := o.followRedefinition(ctx, r, name, declared, edited)
		if err != nil {
			return nil, err
		}
		if open {
			pending = append(pending, name)
		}
	}
	return pending, nil
}

// followRedefinition reports whether a domain has yet to be followed. declared is zero where the block has been removed.
func (o *Outcome) followRedefinition(ctx context.Context, r kube.Reader, domain string, declared nutanix.Definition, edited bool) (bool, error) {
	object := o.Topology.Cluster
	members := slices.DeleteFunc(o.Live.Members(), func(m *clusterv1.Machine) bool {
		return m.Spec.FailureDomain != domain || !m.Spec.InfrastructureRef.IsDefined() || !m.DeletionTimestamp.IsZero()
	})
	if len(members) == 0 {
		return false, nil
	}
	infrastructure, err := r.Referenced(ctx, object.Namespace, object.Spec.InfrastructureRef)
	if infrastructure == nil {
		return true, err
	}
	embedded, err := nutanix.Embedded(infrastructure)
	if err != nil {
		return true, err
	}
	want, none := cmp.Or(declared, embedded[domain]), nutanix.Definition{}
	// Without a block the ClusterClass's own definition counts, and only the NutanixCluster shows it.
	undefined := want != embedded[domain] || declared == none && (edited || !cluster.IsSeen(object))
	if undefined {
		o.Redefinition.Undefined = append(o.Redefinition.Undefined, domain)
	}
	stale := false
	for _, m := range members {
		machine, err := r.Referenced(ctx, m.Namespace, m.Spec.InfrastructureRef)
		if err != nil {
			return true, err
		}
		if machine == nil || want == none {
			continue
		}
		switch made, err := nutanix.MadeFrom(machine); {
		case err != nil:
			return true, err
		case m.Status.NodeRef.IsDefined() && made != want:
			stale, o.Redefinition.Stale = true, o.Redefinition.Stale.Union(sets.New(m.Name))
		case !m.Status.NodeRef.IsDefined() && edited && undefined:
			o.Verdict.Refusals = append(o.Verdict.Refusals, refusal.DomainInUse.Forbidden(placement.DomainPath(domain).Child("nutanix"),
				"the control-plane Machine %s is still being made here, and the provider fails one whose domain changes under it, which would leave etcd a member short; "+
					"wait until it has its Node, or evacuate the domain first", m.Name))
		}
	}
	return stale || undefined, nil
}
