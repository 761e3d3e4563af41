package review

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
)

// checkGeneratedEntries refuses an edit to a generated entry, which expanding the pool would silently undo.
func (c *change) checkGeneratedEntries() {
	stored, generated := entries.ByName(c.old.Entries()), entries.ByName(c.next.Entries())
	for _, e := range c.sent {
		before, existed := stored[e.Name]
		wanted, stays := generated[e.Name]
		path := placement.WorkerPath(e.Name)
		switch {
		case c.isNew() && c.next.PoolOf(e) != nil:
			// A copy of another Cluster's entries.
		case !stays && (!existed || entries.Pool(before) == ""):
			c.refuse(refusal.ReservedMark.Invalid(path.Child("metadata", "labels").Key(api.PoolLabel), entries.Pool(e),
				"this label is on the entries that faultline generates, and no pool generates this one; remove the label to keep the entry as your own"))
		case !existed || !stays || sameButForMove(e, before) || sameButForMove(e, wanted):
		case sameButForMove(e, entries.WithWantedSize(wanted)), !entries.IsResized(before) && sameButForMove(entries.WithWantedSize(e), wanted):
			// A copy from before or after the entry has waited to shrink.
		case sameButForMove(e, c.withDefaults(before)):
			// Cluster API's controller writes new defaults.
		default:
			for _, name := range differences(e, before) {
				c.refuse(refusal.GeneratedEntry.Forbidden(path.Child(name), "the entry is generated from the pool %s; edit %s instead", entries.Pool(wanted), poolField(wanted, e, name)))
			}
		}
	}
}

// sameButForMove lets a copy of the stored Cluster pass although its move has gone on since, or has left an order of deletion behind.
func sameButForMove(a, b entry) bool {
	if entries.Same(a, b) {
		return true
	}
	a, b = *a.DeepCopy(), *b.DeepCopy()
	for _, e := range []*entry{&a, &b} {
		entries.Strip(e, func(m marks.Mark) bool { return m.Passing })
		entries.DropImpliedOrder(e, nil)
	}
	return entries.Same(a, b)
}

func (c *change) withDefaults(e entry) entry {
	return defaulted(clusterv1.Topology{Workers: clusterv1.WorkersTopology{MachineDeployments: []entry{e}}}, c.next.ClusterClass).Workers.MachineDeployments[0]
}

// differences names the fields in which two entries differ.
func differences(a, b entry) []string {
	var names []string
	for f, value := range reflect.ValueOf(a).Fields() {
		if !equality.Semantic.DeepEqual(value.Interface(), reflect.ValueOf(b).FieldByIndex(f.Index).Interface()) {
			names = append(names, jsonName(f))
		}
	}
	return names
}

// poolField is the field of a pool that an entry's field comes from.
func poolField(wanted, edited entry, name string) *field.Path {
	path := placement.PoolPath(entries.Pool(wanted))
	editsBounds := slices.ContainsFunc(entries.BoundsAnnotations, func(key string) bool {
		return wanted.Metadata.Annotations[key] != edited.Metadata.Annotations[key]
	})
	switch {
	case name == "class":
		return path.Child("class")
	case name == "failureDomain":
		return path.Child("failureDomains")
	case name == "replicas" && wanted.Replicas == nil, name == "metadata" && editsBounds:
		return path.Child("autoscaling")
	case name == "replicas":
		return path.Child("replicas")
	}
	return path.Child("machineDeployment", name)
}

func jsonName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}
