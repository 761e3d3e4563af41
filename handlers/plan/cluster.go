package plan

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capiadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"

	"github.com/capi-faultline/faultline/internal/manifests"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// planCluster plans one Cluster. before is nil where there are no earlier files.
func planCluster(ctx context.Context, source manifests.Sourced[*clusterv1.Cluster], before, after *management) *clusterPlan {
	manifest := source.Object
	c := &clusterPlan{Status: status.Status{Namespace: manifest.Namespace, Name: manifest.Name}, File: source.File, source: source, dumped: manifest.UID != ""}
	var earlier *manifests.Sourced[*clusterv1.Cluster]
	if before != nil {
		earlier = find(before.files.Clusters, manifest)
	}
	if earlier != nil && earlier.Object.Spec.Topology.IsDefined() != manifest.Spec.Topology.IsDefined() {
		if _, err := (&capiadmission.Cluster{Client: after.server}).ValidateUpdate(ctx, earlier.Object, manifest); err != nil {
			c.outcome = &outcome{refusals: messages(err)}
			return c
		}
		c.incomplete("the Cluster cannot be compared, since it had no topology")
		earlier, before = nil, nil
	}
	if !manifest.Spec.Topology.IsDefined() {
		c.note("Skipped", "the Cluster has no spec.topology, so there is nothing to plan")
		return c
	}
	var old *outcome
	if earlier != nil {
		if old = new(before.apply(ctx, earlier.Object, nil, true)); len(old.refusals) > 0 {
			c.incomplete("the Cluster cannot be compared, since its earlier file is refused: %s", old.refusals[0])
			old, before = nil, nil
		} else if earlier.Object.UID != "" {
			c.dumped, manifest = true, keepEvacuation(manifest, earlier.Object)
		}
	}
	if find(after.files.Clusters, manifest) == nil {
		c.note("Deleted", "the Cluster is no longer in the files")
		c.Changes = compare(old, nil)
		return c
	}

	c.outcome = new(after.apply(ctx, manifest, old, false))
	if refusals := c.outcome.refusals; len(refusals) > 0 {
		// A Cluster that is refused only as a new edit can still be shown.
		if shown := after.apply(ctx, manifest, old, true); len(shown.refusals) == 0 {
			shown.warnings = slices.DeleteFunc(shown.warnings, func(line string) bool { return slices.Contains(refusals, line) })
			c.outcome = &shown
			defer func() { c.outcome.refusals = refusals }()
		}
	}
	now := c.outcome
	c.Notes = slices.Concat(c.Notes, now.moves, status.Warned(now.warnings))
	if now.destructive {
		c.note("DependsOnLive", "the rules about changes depend on live Machines: these were taken to be where the earlier files put them, with each autoscaled "+
			"pool at its minimum; for a Cluster that differs, as after an evacuation, pass it as it is stored to --from")
	}
	if len(now.refusals) > 0 {
		return c
	}
	if before != nil {
		c.Changes = compare(old, now)
	}
	for _, line := range now.rendered.overwritten {
		c.note("Overwritten", "%s", line)
	}
	c.noteControlPlane(old)
	notes := c.Notes
	c.Status = now.subject.Status()
	c.Notes, c.QuorumSurvives = notes, now.subject.QuorumAsWanted()
	for _, patch := range foreign(now.topology().ClusterClass) {
		c.incomplete("the patch %s calls another extension, which cannot be run here", patch.Name)
	}
	c.noteRollout(old)
	if old != nil {
		c.noteUnseen(old, earlier.Object)
		if borrowed := before.borrowedBy(old.topology().ClusterClass); len(borrowed) > 0 {
			c.note("Assumed", "--from lacks %s, so an edit there is not seen; pass the earlier files too", words.List(borrowed))
		}
	}
	return c
}

func (c *clusterPlan) note(reason, format string, args ...any) {
	c.Notes = append(c.Notes, status.Note{Reason: reason, Warning: true, Message: fmt.Sprintf(format, args...)})
}

func (c *clusterPlan) incomplete(format string, args ...any) {
	c.Incomplete = true
	c.note("Incomplete", "the plan is incomplete: "+format, args...)
}

// noteUnseen tells of the changes whose effect the files do not settle.
func (c *clusterPlan) noteUnseen(old *outcome, earlier *clusterv1.Cluster) {
	named := func(list []clusterv1.ClusterVariable, name string) int {
		return slices.IndexFunc(list, func(v clusterv1.ClusterVariable) bool { return v.Name == name })
	}
	stored := old.topology().Cluster.Spec.Topology.Variables
	for _, v := range c.outcome.topology().Cluster.Spec.Topology.Variables {
		i := named(stored, v.Name)
		if i >= 0 && !bytes.Equal(stored[i].Value.Raw, v.Value.Raw) && named(c.source.Object.Spec.Topology.Variables, v.Name) < 0 &&
			(c.dumped || named(earlier.Spec.Topology.Variables, v.Name) < 0) {
			c.note("DependsOnLive", "the variable %s is planned with its present default; a server-side apply keeps the one that the Cluster has stored", v.Name)
		}
	}
}

// keepEvacuation keeps the annotation that the command has put on a stored Cluster, as an apply does.
func keepEvacuation(manifest, stored *clusterv1.Cluster) *clusterv1.Cluster {
	value, evacuated := stored.Annotations[api.EvacuateAnnotation]
	if !evacuated || metav1.HasAnnotation(manifest.ObjectMeta, api.EvacuateAnnotation) || manifest.UID != "" ||
		strings.Contains(stored.Annotations[corev1.LastAppliedConfigAnnotation], api.EvacuateAnnotation) {
		return manifest
	}
	manifest = manifest.DeepCopy()
	metav1.SetMetaDataAnnotation(&manifest.ObjectMeta, api.EvacuateAnnotation, value)
	return manifest
}
