package prepare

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

// releaseClaimed takes faultline's marks off what a manifest has taken over. A manifest that holds
// the mark too is a copy of the stored object, as in a restore, unless the mark's pool is gone.
func (c *change) releaseClaimed() {
	object := c.next.Cluster
	all := claimsOn(object, "workers", "machineDeployments")
	earlier := sync.OnceValue(func() []claim { return claimsOn(c.old.Cluster, "workers", "machineDeployments") })
	applied := sync.OnceValue(func() map[string]entry { return entries.ByName(entries.Of(cluster.LastApplied(object))) })
	for i := range c.next.Entries() {
		e := &c.next.Entries()[i]
		claims := slices.DeleteFunc(slices.Clone(all), func(c claim) bool { return !c.has(e.Name) })
		holds := func(path ...string) bool {
			return slices.ContainsFunc(claims, func(c claim) bool { return c.has(e.Name, path...) })
		}
		pool, leaving, moving := entries.Pool(*e), entries.IsLeaving(*e), entries.IsMoving(*e)
		orphan := pool != "" && c.next.Layout.Pool(pool) == nil
		byHand := slices.ContainsFunc(claims, func(c claim) bool { return !c.has(e.Name, "metadata", "labels", api.PoolLabel) })
		// An apply that changes no value passes no webhook. Refusing the clash now would block every later write, evacuations too.
		if byHand && c.generates(*e) && !leaving && !c.isNew() && slices.ContainsFunc(earlier(), func(c claim) bool { return c.has(e.Name) }) {
			c.warn("an applied manifest has an entry %s, which the pool %s generates; remove it from the manifest", e.Name, pool)
			continue
		}
		if holds("failureDomain") && !holds("metadata", "annotations", api.DomainFromAnnotation) {
			entries.Unannotate(e, api.DomainFromAnnotation)
		}
		switch {
		case pool == "":
		case byHand && leaving:
			keepOnly(e, holds) // faultline put the entry back, so nothing else in it is the user's
		case byHand, orphan && (len(claims) > 0 || entries.Pool(applied()[e.Name]) != ""):
			// The manifest cannot remove a size that it never held. Cluster API refuses bounds beside replicas, and a move's are not meant to last.
			if byHand && !holds("replicas") && holds("metadata", "annotations", clusterv1.AutoscalerMaxSizeAnnotation) {
				e.Replicas = nil
			} else if e.Replicas != nil || moving && !holds("metadata", "annotations", clusterv1.AutoscalerMaxSizeAnnotation) && byHand {
				entries.Unannotate(e, entries.BoundsAnnotations...)
			}
			if domain, _ := c.next.Layout.DomainByVariable(placement.VariablesOf(e.Variables.Overrides)); domain != "" && byHand && !holds("failureDomain") {
				e.FailureDomain = "" // it comes from the variable from now on
			}
			if orphan {
				c.warn("the entry %s is in an applied manifest, so it stays as a hand-written one", e.Name)
			}
		default:
			continue
		}
		if !holds("rollout", "strategy", "type") || !byHand {
			entries.UnsetOnDelete(e)
		}
		if byHand && !holds("rollout") {
			e.Rollout = clusterv1.MachineDeploymentTopologyRolloutSpec{}
		}
		if byHand && !holds("deletion", "order") {
			entries.DropImpliedOrder(e, c.next.WorkerClass(e.Class))
		}
		entries.LeavePool(e)
	}
	c.next.ReadWorkers()
}

// generates reports whether an entry's pool still calls for it, evacuated or not.
func (c *change) generates(e entry) bool {
	p := c.next.Layout.Pool(entries.Pool(e))
	return p != nil && placement.EntryName(p, e.FailureDomain) == e.Name && (p.FailureDomains == nil || slices.Contains(p.FailureDomains, e.FailureDomain))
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
