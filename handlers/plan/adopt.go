package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"

	"github.com/capi-faultline/faultline/handlers/plan/adopt"
	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// adoption turns one Cluster's hand-written entries into pools. Each step is rendered, and taken only if it changes no group of machines.
type adoption struct {
	plan       *clusterPlan
	management *management
	// manifest is the Cluster as its user would write it, and placement what it has been given so far.
	manifest  *clusterv1.Cluster
	placement api.Placement
}

// adopt sets the plan's adopted Cluster. It is the Cluster as it was if no pool can be made.
func (c *clusterPlan) adopt(ctx context.Context, m *management) {
	a := adoption{plan: c, management: m, manifest: withoutProgressAnnotations(asApplied(c.source.Object))}
	c.adopted = a.manifest
	switch {
	case c.outcome == nil || len(c.outcome.refusals) > 0:
		return
	case !classes.UsesFaultline(c.outcome.state().ClusterClass):
		c.warn("NotAdopted", "nothing is adopted, since the ClusterClass lacks faultline's patch; add that first")
		return
	}
	t := c.outcome.state()
	a.placement = t.Layout.Placement
	a.placement.WorkerPools = slices.Clone(a.placement.WorkerPools)
	if t.Layout.Variables.Placement != nil {
		c.adopted = adopt.Manifest(a.manifest, a.placement)
	}
	groups, left := adopt.Groups(t)
	lacksDomains, poolsBefore := len(t.Layout.FailureDomains) == 0, len(a.placement.WorkerPools)
	canAdopt := len(groups) > 0
	if canAdopt && lacksDomains {
		canAdopt = a.declareDomains(ctx)
	}
	if canAdopt {
		for _, g := range groups {
			a.addPool(ctx, g, left)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		c.warn("NotAdopted", "the entry %s stays hand-written: %s", name, left[name])
	}
	if len(a.placement.WorkerPools) > poolsBefore {
		c.adopted = adopt.Manifest(a.manifest, a.placement)
		if lacksDomains {
			a.noteControlPlane()
		}
	}
}

// try renders the Cluster with a placement, and says by each group's name what that would do to it. "" is the control plane.
func (a *adoption) try(ctx context.Context, p api.Placement) (sideEffects map[string]string, refusal string) {
	trial := a.management.apply(ctx, adopt.Manifest(a.manifest, p), a.plan.outcome.start(), false)
	if len(trial.refusals) > 0 {
		return nil, trial.refusals[0]
	}
	sideEffects = map[string]string{}
	for _, c := range compare(a.plan.outcome, trial) {
		switch {
		case len(c.Causes) > 0:
			sideEffects[c.Name] = "adopting it would replace its machines, because of " + words.List(c.Causes)
		case c.Action != unchanged:
			sideEffects[c.Name] = fmt.Sprintf("adopting it would change its size from %s to %s, since no weights give both of the autoscaler's bounds", c.From, c.To)
		}
	}
	return sideEffects, ""
}

// declareDomains gives the placement its domains. The control plane gets those that it has, if the Cluster tells them and the provider allows it.
func (a *adoption) declareDomains(ctx context.Context) bool {
	var problem string
	for _, offered := range [][]clusterv1.FailureDomain{a.plan.source.Object.Status.FailureDomains, nil} {
		p := a.placement
		p.FailureDomains = adopt.Domains(a.plan.outcome.state(), offered)
		if p.RebalanceControlPlane == nil && len((&placement.Layout{Placement: p}).Eligible()) > 0 {
			p.RebalanceControlPlane = new(false)
		}
		sideEffects, refusal := a.try(ctx, p)
		problem = refusal
		if len(sideEffects) > 0 {
			problem = "it would replace the machines of " + cmp.Or(slices.Min(slices.Collect(maps.Keys(sideEffects))), "the control plane")
		}
		if problem == "" {
			a.placement = p
			return true
		}
	}
	a.plan.warn("NotAdopted", "nothing is adopted, since the domains cannot be declared: %s", problem)
	return false
}

// addPool adopts as much of a group as it can, and says in left why the rest stays.
func (a *adoption) addPool(ctx context.Context, g adopt.Group, left map[string]string) {
	for len(g) > 1 {
		p := a.placement
		p.WorkerPools = append(slices.Clip(p.WorkerPools), g.Pool(a.plan.outcome.state(), p.WorkerPools))
		sideEffects, refusal := a.try(ctx, p)
		if len(sideEffects) == 0 && refusal == "" {
			a.placement = p
			return
		}
		changesOwnEntry := slices.ContainsFunc(g, func(e entries.Entry) bool { return sideEffects[e.Name] != "" })
		g = slices.DeleteFunc(g, func(e entries.Entry) bool {
			switch {
			case refusal != "":
				left[e.Name] = "its pool would be refused: " + refusal
			case !changesOwnEntry:
				left[e.Name] = "its pool would replace other machines"
			case sideEffects[e.Name] != "":
				left[e.Name] = sideEffects[e.Name]
			}
			return left[e.Name] != ""
		})
	}
	for _, e := range g {
		left[e.Name] = "there is no entry in another domain that differs from it only in size"
		if other, fields := a.nearest(e); len(fields) > 0 {
			left[e.Name] = fmt.Sprintf("it differs from %s in %s, and a pool's entries have those in common; make them equal, or remove them, and adopt again", other, words.List(fields))
		}
	}
}

// nearest returns the hand-written entry of the same class, in another domain, that differs least from this one, and in which fields.
func (a *adoption) nearest(e entries.Entry) (name string, fields []string) {
	t := a.plan.outcome.state()
	asJSON := func(e entries.Entry) map[string]any {
		fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(new(adopt.CommonFields(t, e))) // it has come from JSON
		return fields
	}
	for _, other := range t.Entries() {
		if entries.Pool(other) != "" || other.Class != e.Class || t.Domain(other) == "" || t.Domain(other) == t.Domain(e) {
			continue
		}
		if found := differences(nil, "", asJSON(e), asJSON(other)); name == "" || len(found) < len(fields) {
			name, fields = other.Name, found
		}
	}
	return name, fields
}

func (a *adoption) noteControlPlane() {
	if domains := (&placement.Layout{Placement: a.placement}).Eligible(); len(domains) > 0 {
		a.plan.warn("ControlPlane", "the control plane would be rebalanced if its Machines are uneven over %s, so rebalanceControlPlane is false; "+
			"faultline status shows where they are, and once you remove that field the control plane follows its domains and their evacuations", words.List(domains))
		return
	}
	a.plan.warn("ControlPlane", "every domain has controlPlane: false, so the control plane stays where the ClusterClass puts it; "+
		"without those fields it would be rebalanced over the domains, which can replace its Machines")
}

// withoutProgressAnnotations removes from a stored Cluster the annotations that only an upgrade or a rollout puts there.
func withoutProgressAnnotations(object *clusterv1.Cluster) *clusterv1.Cluster {
	cluster.StoreUpgradeSlots(object, object, cluster.UpgradeSlots{})
	cluster.StoreExtraReplica(object, object, false)
	marks.Strip(nil, object.Annotations, func(m marks.Mark) bool { return m.On == marks.OnCluster && !m.Stays })
	for _, key := range []string{runtimev1.PendingHooksAnnotation, clusterv1.ClusterTopologyUpgradeStepAnnotation} {
		delete(object.Annotations, key)
	}
	return object
}
