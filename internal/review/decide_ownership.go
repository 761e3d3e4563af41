package review

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Server-side apply merges a manifest into the stored entry, marks and all, so a user who writes by
// hand what faultline had written changes no value. Only the managed fields show it: what a webhook
// writes belongs to no manager.

// claim is the part of a list of named items that one applied manifest holds.
type claim struct{ items *fieldpath.Set }

// claimsOn reads the claims on the list at a path under spec.topology.
func claimsOn(cluster *clusterv1.Cluster, list ...string) []claim {
	var claims []claim
	for _, managed := range cluster.ManagedFields {
		if managed.Operation != metav1.ManagedFieldsOperationApply || managed.FieldsV1 == nil {
			continue
		}
		set := &fieldpath.Set{}
		if set.FromJSON(bytes.NewReader(managed.FieldsV1.GetRawBytes())) != nil {
			continue // the API server ignores such an entry too
		}
		for _, step := range append([]string{"spec", "topology"}, list...) {
			set = set.WithPrefix(fieldpath.FieldNameElement(step))
		}
		claims = append(claims, claim{set})
	}
	return claims
}

// has reports whether the manifest holds a field of the named item, or anything below it.
func (c claim) has(name string, path ...string) bool {
	set, last := c.items, fieldpath.PathElement{Key: fieldpath.KeyByFields("name", name)}
	for _, step := range path {
		set, last = set.WithPrefix(last), fieldpath.FieldNameElement(step)
	}
	return set.Members.Has(last) || !set.WithPrefix(last).Empty()
}

// ownership is what the applied manifests hold of one entry.
type ownership struct {
	name   string
	claims []claim
}

func ownershipOf(name string, all []claim) ownership {
	return ownership{name, slices.DeleteFunc(slices.Clone(all), func(c claim) bool { return !c.has(name) })}
}

// holds reports whether a manifest holds a field of the entry.
func (o ownership) holds(path ...string) bool {
	return slices.ContainsFunc(o.claims, func(c claim) bool { return c.has(o.name, path...) })
}

// isByHand reports whether a manifest holds the entry without its pool's label. One that holds the label too
// is a copy of the stored object, as in a restore.
func (o ownership) isByHand() bool {
	return slices.ContainsFunc(o.claims, func(c claim) bool { return !c.has(o.name, "metadata", "labels", api.PoolLabel) })
}

// releaseClaimedEntries takes faultline's marks off the entries that a manifest has taken over.
func (c *change) releaseClaimedEntries() {
	claims := claimsOn(c.object, "workers", "machineDeployments")
	storedClaims := sync.OnceValue(func() []claim { return claimsOn(c.old.Cluster, "workers", "machineDeployments") })
	lastApplied := sync.OnceValue(func() map[string]entry { return entries.ByName(entries.Of(cluster.LastApplied(c.object))) })
	for i := range c.next.Entries() {
		e := &c.next.Entries()[i]
		owned := ownershipOf(e.Name, claims)
		clashes := owned.isByHand() && c.isStillGenerated(*e)
		// An apply that changes no value passes no webhook. Refusing the clash now would block every later write, evacuations too.
		if clashes && !c.isNew() && ownershipOf(e.Name, storedClaims()).holds() {
			c.warn("an applied manifest has an entry %s, which the pool %s generates; remove it from the manifest", e.Name, entries.Pool(*e))
			continue
		}
		if owned.holds("failureDomain") && !owned.holds("metadata", "annotations", api.DomainFromAnnotation) {
			entries.Unannotate(e, api.DomainFromAnnotation)
		}
		hasLostPool := entries.Pool(*e) != "" && c.next.PoolOf(*e) == nil
		switch {
		case entries.Pool(*e) == "":
		case owned.isByHand() && entries.IsLeaving(*e):
			keepOnly(e, owned.holds) // faultline has put the entry back, so nothing else in it is the user's
		case owned.isByHand(), hasLostPool && (owned.holds() || entries.Pool(lastApplied()[e.Name]) != ""):
			c.removePoolsPlacement(e, owned)
			if hasLostPool {
				c.warn("the entry %s is in an applied manifest, so it stays as a hand-written one", e.Name)
			}
		default:
			continue
		}
		c.makeHandWritten(e, owned)
	}
	c.next.ReadWorkers()
}

// removePoolsPlacement takes off an entry the size and the domain that its pool has given it, where the manifest
// says otherwise. The manifest cannot remove a field that it never held.
func (c *change) removePoolsPlacement(e *entry, owned ownership) {
	byHand, holdsBounds := owned.isByHand(), owned.holds("metadata", "annotations", clusterv1.AutoscalerMaxSizeAnnotation)
	hasMovesBounds := byHand && entries.IsMoving(*e) && !holdsBounds
	// Cluster API refuses bounds beside replicas, and a move's bounds are not meant to last.
	if byHand && holdsBounds && !owned.holds("replicas") {
		e.Replicas = nil
	} else if e.Replicas != nil || hasMovesBounds {
		entries.Unannotate(e, entries.BoundsAnnotations...)
	}
	byVariable, _ := c.next.Layout.DomainByVariable(placement.VariablesOf(e.Variables.Overrides))
	if byHand && byVariable != "" && !owned.holds("failureDomain") {
		e.FailureDomain = "" // it comes from the variable from now on
	}
}

// makeHandWritten takes off an entry the pool's marks, and the settings that faultline has added and no manifest holds.
func (c *change) makeHandWritten(e *entry, owned ownership) {
	byHand := owned.isByHand()
	if !byHand || !owned.holds("rollout", "strategy", "type") {
		entries.UnsetOnDelete(e)
	}
	if byHand && !owned.holds("rollout") {
		e.Rollout = clusterv1.MachineDeploymentTopologyRolloutSpec{}
	}
	if byHand && !owned.holds("deletion", "order") {
		entries.DropImpliedOrder(e, c.next.WorkerClass(e.Class))
	}
	entries.LeavePool(e)
}

// isStillGenerated reports whether an entry's pool still calls for it, and it is not leaving.
func (c *change) isStillGenerated(e entry) bool {
	p := c.next.PoolOf(e)
	return p != nil && !entries.IsLeaving(e) && placement.EntryName(p, e.FailureDomain) == e.Name && placement.MayUse(p, e.FailureDomain)
}

// keepOnly clears the fields, labels and annotations of an entry that no manifest holds.
func keepOnly(e *entry, holds func(path ...string) bool) {
	maps.DeleteFunc(e.Metadata.Labels, func(key, _ string) bool { return !holds("metadata", "labels", key) })
	maps.DeleteFunc(e.Metadata.Annotations, func(key, _ string) bool { return !holds("metadata", "annotations", key) })
	for f, value := range reflect.ValueOf(e).Elem().Fields() {
		if name := jsonName(f); name != "name" && !holds(name) {
			value.SetZero()
		}
	}
}

// manifestSetsClass reports whether controlPlaneClass is in an applied manifest, and not only left over.
func manifestSetsClass(object *clusterv1.Cluster) bool {
	return placement.VariablesOf(cluster.LastApplied(object).Spec.Topology.Variables).ControlPlaneClass != nil ||
		slices.ContainsFunc(claimsOn(object, "variables"), func(c claim) bool { return c.has(api.ControlPlaneClassVariable) })
}
