package review

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/nutanix"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// redefinition is how far the control plane is from the domains whose nutanix block or controlPlaneMachineSpec has changed.
type redefinition struct {
	// stale names the members that were created from an earlier definition.
	stale sets.Set[string]
	// undefined are the domains whose new definition the NutanixCluster lacks.
	undefined []string
	// unreadable are the domains for which a Nutanix object could not be read.
	unreadable []string
	// pending are the domains that the control plane has yet to follow.
	pending []string
}

// redefinedDomains lists the domains whose nutanix block this write changes.
func (c *change) redefinedDomains() []string { return redefinedDomains(c.old, c.next) }

func redefinedDomains(old, next *cluster.State) []string {
	return slices.DeleteFunc(next.Layout.DomainNames(), func(name string) bool {
		return nutanix.Declared(old.Layout.Domain(name)) == nutanix.Declared(next.Layout.Domain(name))
	})
}

func (c *change) readRedefinitions(ctx context.Context) {
	if !c.isNew() {
		c.redefinition.stale = sets.New[string]()
		c.readNutanix(ctx)
		c.readMemberSettings(ctx)
	}
}

// readNutanix looks only at domains whose block a write has changed. Machines that differ for any other reason stay.
// An object that cannot be read leaves its domain pending, and holds up nothing else.
func (c *change) readNutanix(ctx context.Context) {
	r := &c.redefinition
	edited, marked := c.redefinedDomains(), words.Names(c.old.Cluster.Annotations[marks.Redefined])
	for _, domain := range c.next.Layout.DomainNames() {
		isEdited := slices.Contains(edited, domain)
		if !isEdited && !slices.Contains(marked, domain) {
			continue
		}
		members := slices.DeleteFunc(c.live.Members(), func(m *clusterv1.Machine) bool {
			return m.Spec.FailureDomain != domain || !m.Spec.InfrastructureRef.IsDefined() || !m.DeletionTimestamp.IsZero()
		})
		if len(members) == 0 {
			continue
		}
		found, err := c.compareDefinitions(ctx, domain, members, isEdited)
		if err != nil {
			c.warn("faultline cannot read Nutanix's objects, so it cannot tell whether the control plane has the new definition of %s: %v", domain, err)
			r.unreadable, c.out.ReadFailed = append(r.unreadable, domain), true
		}
		r.stale.Insert(found.stale...)
		if found.undefined {
			r.undefined = append(r.undefined, domain)
		}
		if err != nil || found.noCluster || found.undefined || len(found.stale) > 0 {
			r.pending = append(r.pending, domain)
		}
		if isEdited && (found.undefined || err != nil) {
			c.refuseWhileJoining(domain, members)
		}
	}
}

// comparison is what Nutanix's objects say of one domain.
type comparison struct {
	// noCluster says that there is no NutanixCluster yet, and undefined that it lacks the domain's new definition.
	noCluster, undefined bool
	stale                []string
}

func (c *change) compareDefinitions(ctx context.Context, domain string, members []*clusterv1.Machine, isEdited bool) (found comparison, err error) {
	infrastructure, err := c.reader.Referenced(ctx, c.object.Namespace, c.object.Spec.InfrastructureRef)
	if infrastructure == nil {
		return comparison{noCluster: true}, err
	}
	embedded, err := nutanix.Embedded(infrastructure)
	if err != nil {
		return comparison{}, err
	}
	declared, none := nutanix.Declared(c.next.Layout.Domain(domain)), nutanix.Definition{}
	want := cmp.Or(declared, embedded[domain])
	// Without a block the ClusterClass's own definition counts, and the NutanixCluster shows that only once Cluster API has seen the edit.
	awaitsClassDefinition := declared == none && (isEdited || !cluster.IsSeen(c.object))
	found.undefined = want != embedded[domain] || awaitsClassDefinition
	for _, m := range members {
		if want == none || !m.Status.NodeRef.IsDefined() {
			continue
		}
		machine, err := c.reader.Referenced(ctx, m.Namespace, m.Spec.InfrastructureRef)
		if err != nil {
			return comparison{}, err
		}
		if machine == nil {
			continue
		}
		madeFrom, err := nutanix.MadeFrom(machine)
		if err != nil {
			return comparison{}, err
		}
		if madeFrom != want {
			found.stale = append(found.stale, m.Name)
		}
	}
	return found, nil
}

func (c *change) refuseWhileJoining(domain string, members []*clusterv1.Machine) {
	for _, m := range members {
		if !m.Status.NodeRef.IsDefined() {
			c.refuse(refusal.DomainInUse.Forbidden(placement.DomainPath(domain).Child("nutanix"),
				"the control-plane Machine %s is still being made here, and the provider fails one whose domain changes under it, which would leave etcd a member short; "+
					"wait until it has its Node, or evacuate the domain first", m.Name))
		}
	}
}
