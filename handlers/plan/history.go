package plan

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/pkg/api"
)

// A manifest does not say all that its Cluster is: which domains hold a pool's remainder, and which control-plane class
// it has kept, depend on its history. The plan assumes a Cluster that was created from the earlier files, and then tries the others.

// maxRotations bounds the work on a pool with many domains.
const maxRotations = 16

func (c *clusterPlan) tryOtherHistories(ctx context.Context, e edit, old *outcome) {
	if !c.dumped && c.Changed && classes.UsesFaultline(old.class) {
		c.tryOtherRemainders(ctx, e.after, old)
		c.tryOtherClasses(ctx, e, old)
	}
}

// tryOtherRemainders plans the edit again with a pool's remainder in each of its other domains.
func (c *clusterPlan) tryOtherRemainders(ctx context.Context, after *management, old *outcome) {
	was, is := old.state().Layout, c.outcome.state().Layout
	resized := !reflect.DeepEqual(was.Placement, is.Placement) || !slices.Equal(was.Evacuated, is.Evacuated)
	rotations := 0
	for _, peers := range unevenPeers(old.state()) {
		rotations = max(rotations, len(peers))
	}
	if rotations > maxRotations && resized {
		c.markIncomplete("a pool has a remainder over more than %d domains, and the files do not say which hold it; --live does", maxRotations)
	}
	assumed := slices.Clone(c.Changes)
	for n := 1; n < min(rotations, maxRotations); n++ {
		other, now := old.rotated(n), c.outcome.rotated(n)
		if resized {
			now = after.admit(ctx, c.source.Object, c.startOf(other), false)
			if len(now.refusals) > 0 {
				continue
			}
			now.rendered = c.outcome.rendered
		}
		changes := compare(other, now)
		c.Totals = c.Totals.or(total(changes))
		for _, possible := range changes {
			c.markPossibleLoss(possible, assumed)
		}
	}
}

// markPossibleLoss marks a row that takes Machines only in another history, unless the plan shows the same loss in another of the pool's domains.
func (c *clusterPlan) markPossibleLoss(possible change, assumed []change) {
	i := slices.IndexFunc(c.Changes, func(row change) bool { return row.Kind == possible.Kind && row.Name == possible.Name })
	if i < 0 || !possible.Disruptive || assumed[i].Disruptive {
		return
	}
	row := &c.Changes[i]
	poolShowsLoss := slices.ContainsFunc(assumed, func(other change) bool { return other.pool == row.pool && other.Disruptive })
	if row.Action == deleted || row.Action == replaced || !poolShowsLoss {
		row.Disruptive, row.DependsOnLive = true, "it loses a Machine if the live Cluster holds the pool's remainder here, which the files do not say"
	}
}

// unevenPeers lists the sets of a pool's entries that have the same weight and not the same size, as indexes.
func unevenPeers(t *cluster.State) (uneven [][]int) {
	type class struct {
		pool   string
		weight int32
	}
	peers, list := map[class][]int{}, t.Entries()
	for i, e := range list {
		if p := t.Layout.Pool(entries.Pool(e)); p != nil && !entries.IsLeaving(e) {
			key := class{p.Name, placement.Weight(p, e.FailureDomain, t.Layout.Domain(e.FailureDomain))}
			peers[key] = append(peers[key], i)
		}
	}
	for _, indexes := range peers {
		if slices.ContainsFunc(indexes, func(i int) bool { return t.Size(list[i]) != t.Size(list[indexes[0]]) }) {
			uneven = append(uneven, indexes)
		}
	}
	return uneven
}

// rotated returns the outcome with each pool's sizes passed n domains on.
func (o *outcome) rotated(n int) *outcome {
	t, other := *o.state(), *o
	t.Cluster, other.subject.State = t.Cluster.DeepCopy(), &t
	for _, peers := range unevenPeers(o.state()) {
		for i, index := range peers {
			size := o.state().Size(o.state().Entries()[peers[(i+n)%len(peers)]])
			entries.StoreState(&t.Entries()[index], pool.EntryState{Bounds: size.Bounds, Autoscaled: size.Sizing == entries.Autoscaled})
		}
	}
	return &other
}

// tryOtherClasses is for a manifest that named no control-plane class. Its Cluster has kept whichever it had last.
func (c *clusterPlan) tryOtherClasses(ctx context.Context, e edit, old *outcome) {
	earlier, manifest := c.earlier.Object, c.source.Object
	settings, _ := classes.SettingsOf(e.before.classes[earlier.GetClassKey()])
	classIsKnown := cluster.ChosenClass(earlier) != "" || settings.DerivedFor != ""
	classStaysAsItWas := cluster.ChosenClass(manifest) == "" && earlier.GetClassKey() == manifest.GetClassKey() && e.sameClass(manifest)
	replacedAnyway := slices.ContainsFunc(c.Changes, change.replacesControlPlane)
	if classIsKnown || classStaysAsItWas || replacedAnyway {
		return
	}
	for _, name := range settings.Names() {
		if name == old.state().Layout.Class.Name {
			continue
		}
		kept := earlier.DeepCopy()
		value, _ := json.Marshal(name) // text always encodes
		kept.Spec.Topology.Variables = append(kept.Spec.Topology.Variables, clusterv1.ClusterVariable{Name: api.ControlPlaneClassVariable, Value: apiextensionsv1.JSON{Raw: value}})
		other := e.before.apply(ctx, kept, start{}, true)
		if len(other.refusals) > 0 {
			continue
		}
		now := e.after.apply(ctx, manifest, c.startOf(other), false)
		if len(now.refusals) == 0 && slices.ContainsFunc(compare(other, now), change.replacesControlPlane) {
			c.markIncomplete("the earlier file names no controlPlaneClass, so it cannot know which class the live Cluster has kept; if that is %s, its control plane is replaced; --live reads it", name)
			return
		}
	}
}

func (c change) replacesControlPlane() bool {
	return c.Kind == status.ControlPlane && c.Action == replaced
}
