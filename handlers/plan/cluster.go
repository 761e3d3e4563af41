package plan

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capiadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/plan/manifests"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/pkg/api"
)

// clusterPlan is what the files do to one Cluster.
type clusterPlan struct {
	status.Status          // embedded so that its fields are in the JSON
	File          string   `json:"file"`
	Changes       []change `json:"changes,omitempty"`
	// Changed says that the Cluster, its ClusterClass or one of their templates differs from what it was.
	Changed bool  `json:"changed,omitempty"`
	Totals  tally `json:"totals,omitzero"`
	// RolloutOrder lists the domains in the order in which their pools roll, where they roll one at a time.
	RolloutOrder []string `json:"rolloutOrder,omitempty"`
	// AfterControlPlane says that the first of them waits until the control plane has been rolled out.
	AfterControlPlane bool `json:"afterControlPlane,omitempty"`
	// After names the Clusters of the plan that go first.
	After []string `json:"after,omitempty"`
	// Approvals counts those that this Cluster's rollout needs. LeastSeconds adds up the soaks until it ends, with those of the Clusters that go first.
	Approvals    int   `json:"approvals,omitempty"`
	LeastSeconds int64 `json:"leastSeconds,omitempty"`
	// Incomplete says that machines may go for reasons that the plan cannot see.
	Incomplete bool `json:"incomplete,omitempty"`

	// earlier is nil for a new Cluster. For one that is deleted, source is the same.
	source, earlier *manifests.Cluster
	// outcome is nil for a Cluster that is deleted.
	outcome *outcome
	// adopted is the Cluster with pools in place of its hand-written entries, if that was asked for.
	adopted *clusterv1.Cluster
	// dumped says that the Cluster comes from an API server, so that the plan knows the entries that it really has.
	dumped bool
	// turns counts the domains that this edit rolls.
	turns int
}

func (c *clusterPlan) refused() bool { return c.outcome != nil && len(c.outcome.refusals) > 0 }

// uncertain reports whether the edit may do more to machines than the plan says.
func (c *clusterPlan) uncertain() bool { return c.Incomplete && c.Changed && c.earlier != nil }

func (c *clusterPlan) disruptive() bool { return c.uncertain() || c.Totals.disruptive() }

// plan plans one Cluster. A panic becomes that Cluster's refusal, so that the other Clusters are still planned.
func (e edit) plan(ctx context.Context, key client.ObjectKey, adopt bool) (c *clusterPlan) {
	c = &clusterPlan{Status: status.Status{Namespace: key.Namespace, Name: key.Name}}
	if e.before != nil {
		c.earlier, c.Changed = e.before.files.Clusters[key], !e.isUnchanged(key)
	}
	c.source = cmp.Or(e.after.files.Clusters[key], c.earlier)
	c.File = c.source.File
	c.dumped = c.source.Object.UID != "" || c.earlier != nil && c.earlier.Object.UID != ""
	defer func() {
		if cause := recover(); cause != nil {
			c.outcome = &outcome{refusals: refusal.Lines(field.ErrorList{refusal.InternalError.Forbidden(field.NewPath("spec"), "faultline failed on it: %v; please report this", cause)})}
		}
	}()
	c.fill(ctx, e)
	if adopt {
		c.adopt(ctx, e.after)
	}
	return c
}

func (c *clusterPlan) fill(ctx context.Context, e edit) {
	manifest := c.source.Object
	if c.earlier != nil && c.earlier.Object.Spec.Topology.IsDefined() != manifest.Spec.Topology.IsDefined() {
		if _, err := (&capiadmission.Cluster{Client: e.after.server}).ValidateUpdate(ctx, c.earlier.Object, manifest); err != nil {
			c.outcome = &outcome{refusals: clusterAPIMessages(err)}
			return
		}
	}
	removed := e.after.files.Clusters[client.ObjectKeyFromObject(manifest)] == nil
	if removed {
		c.warn("Deleted", "the Cluster is no longer in the files")
	}
	switch {
	case manifest.Spec.Topology.IsDefined():
	case removed:
		c.markIncomplete("the Cluster has no spec.topology, so its machines cannot be counted")
		return
	case c.Changed && c.earlier != nil && !reflect.DeepEqual(c.earlier.Object.Spec, manifest.Spec):
		c.markIncomplete("the Cluster has changed, and only the machines of a spec.topology are planned")
		return
	default:
		c.inform("Skipped", "the Cluster has no spec.topology, so there is nothing to plan")
		return
	}
	old, from := c.planEarlier(ctx, e.before)
	if removed {
		c.setChanges(compare(old, nil))
		return
	}
	if old != nil && c.dumped && !from.real {
		manifest = keepEvacuation(manifest, c.earlier.Object)
	}

	c.outcome = e.after.apply(ctx, manifest, from, false)
	if refusals := c.outcome.refusals; len(refusals) > 0 {
		// A Cluster that is refused only as a new edit can still be shown.
		if shown := e.after.apply(ctx, manifest, from, true); len(shown.refusals) == 0 {
			shown.warnings = slices.DeleteFunc(shown.warnings, func(line string) bool { return slices.Contains(refusals, line) })
			c.outcome = shown
			defer func() { c.outcome.refusals = refusals }()
		}
	}
	c.noteAdmission()
	if c.refused() {
		c.Notes = slices.DeleteFunc(c.Notes, func(n status.Note) bool { return strings.HasSuffix(n.Message, c.outcome.refusals[0]) }) // it was refused alike before
		return
	}
	isNew := e.before != nil && c.earlier == nil
	if old != nil || isNew {
		c.setChanges(compare(old, c.outcome))
	}
	if old != nil && from.real {
		c.nameMachines(ctx, e.after.remote, old)
	}
	c.describe(old)
	if old == nil {
		return
	}
	c.compareInfrastructure(old)
	if from.real {
		// An apply drops the defaults and the generated entries, and admission puts them back.
		c.Changed = !sameCluster(old.admitted, c.outcome.admitted) || !e.sameClass(manifest)
		return
	}
	c.tryOtherHistories(ctx, e, old)
	c.noteChangedDefaults(old)
	if borrowed := e.before.borrowedBy(old.state().ClusterClass); len(borrowed) > 0 {
		c.Changed = true
		c.markIncomplete("%s", lacksEarlier(borrowed))
	}
}

// planEarlier works out what the Cluster was. It returns nil for a new Cluster, and for one that cannot be compared.
func (c *clusterPlan) planEarlier(ctx context.Context, before *management) (*outcome, start) {
	if c.earlier == nil {
		return nil, start{}
	}
	earlier, from := c.earlier.Object, start{}
	if !earlier.Spec.Topology.IsDefined() {
		c.markIncomplete("the Cluster cannot be compared, since it had no topology")
		return nil, from
	}
	if before.remote != nil {
		from = start{real: true, live: before.remote.inventories[client.ObjectKeyFromObject(earlier)]}
	}
	old := before.apply(ctx, earlier, from, true)
	if len(old.refusals) > 0 {
		c.markIncomplete("the Cluster cannot be compared, since it is refused as it was: %s", old.refusals[0])
		return nil, from
	}
	for _, line := range old.unchecked {
		c.markIncomplete("%s", line)
	}
	if from.real {
		from.stored, from.class = asReconciled(earlier), old.class
		return old, from
	}
	return old, c.startOf(old)
}

func (c *clusterPlan) startOf(old *outcome) start {
	from := old.start()
	if !c.dumped {
		from.unannotated = old.state()
	}
	return from
}

func (c *clusterPlan) setChanges(changes []change) { c.Changes, c.Totals = changes, total(changes) }

// describe fills in where the machines will be.
func (c *clusterPlan) describe(old *outcome) {
	now := c.outcome
	for _, line := range now.rendered.overwritten {
		c.warn("Overwritten", "%s", line)
	}
	c.noteControlPlane(old)
	terms := now.state().Terms
	for _, domain := range now.state().Layout.Evacuated {
		c.inform("Evacuated", "%s is %s", domain, status.Terms(terms[domain]))
	}
	c.judge()
	for _, line := range now.unchecked {
		c.markIncomplete("%s", line)
	}
	for _, gate := range now.rendered.gates() {
		c.inform("FeatureGate", "the management cluster needs the feature gate %s=true", gate)
	}
	c.noteRollout(old)
	c.noteSchedule()
}

// keepEvacuation keeps the annotation that the command has put on a stored Cluster, as an apply does.
func keepEvacuation(manifest, stored *clusterv1.Cluster) *clusterv1.Cluster {
	value, evacuated := stored.Annotations[api.EvacuateAnnotation]
	manifestDecides := metav1.HasAnnotation(manifest.ObjectMeta, api.EvacuateAnnotation) || manifest.UID != ""
	if !evacuated || manifestDecides {
		return manifest
	}
	if applyRemovesIt := metav1.HasAnnotation(cluster.LastApplied(stored).ObjectMeta, api.EvacuateAnnotation); applyRemovesIt {
		return manifest
	}
	manifest = manifest.DeepCopy()
	metav1.SetMetaDataAnnotation(&manifest.ObjectMeta, api.EvacuateAnnotation, value)
	return manifest
}
