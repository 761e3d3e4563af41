package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/health"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/survey"
)

// holdMachines keeps the health checks off the Machines that are to be held. It comes first and trusts the cache, since their timeouts
// are running, and a hold too many does no harm.
func (r clusterReconciler) holdMachines(ctx context.Context, s survey.Survey) (err error) {
	for i := range s.Review.Live.Machines {
		if m, holds := &s.Review.Live.Machines[i], s.Review.Verdict.Holds; holds.Lacks(m) {
			err = errors.Join(err, client.IgnoreNotFound(r.hold(ctx, m, holds[m.Name])))
		}
	}
	return err
}

// hold uses server-side apply, so that skip-remediation stays when the Machine's entry, which may have it too, drops it.
func (r clusterReconciler) hold(ctx context.Context, m *clusterv1.Machine, reason health.Reason) error {
	annotations := map[string]string{marks.Held: string(reason)}
	if by, has := m.Annotations[clusterv1.MachineSkipRemediationAnnotation]; !has || by == marks.Ours {
		annotations[clusterv1.MachineSkipRemediationAnnotation] = marks.Ours
	}
	return r.applyAnnotations(ctx, m.DeepCopy(), annotations)
}

// applyAnnotations makes these the annotations that faultline applies to a Machine. With the UID, that cannot create one that has just been deleted.
func (r clusterReconciler) applyAnnotations(ctx context.Context, m *clusterv1.Machine, annotations map[string]string) error {
	applied := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, UID: m.UID, Annotations: annotations}}
	applied.SetGroupVersionKind(clusterv1.GroupVersion.WithKind("Machine"))
	data, err := json.Marshal(applied)
	if err != nil {
		return err
	}
	return r.writer.Patch(ctx, m, client.RawPatch(types.ApplyPatchType, data), client.ForceOwnership)
}

// releaseMachines ends the holds that are no longer needed. A health check may then delete a Machine at once, so it decides again without the cache.
func (r clusterReconciler) releaseMachines(ctx context.Context, cluster *clusterv1.Cluster, cached survey.Survey) error {
	if !slices.ContainsFunc(cached.Review.Live.Machines, func(m clusterv1.Machine) bool { return cached.Review.Verdict.Holds.Releases(&m) }) {
		return nil
	}
	s, err := r.surveyLive(ctx, cluster)
	if err != nil || s.Review.Topology == nil || s.Pending || len(s.Review.Verdict.Refusals) > 0 {
		return err
	}
	return r.release(ctx, s.Review.Cluster, s.Review.Live, s.Review.Verdict.Holds)
}

// releaseRecovered is for a Cluster that has left faultline. Its Machines stay held until their domain has recovered.
func (r clusterReconciler) releaseRecovered(ctx context.Context, cluster *clusterv1.Cluster, live cluster.Inventory) (holding bool, err error) {
	if !slices.ContainsFunc(live.Machines, func(m clusterv1.Machine) bool { return health.ReasonOf(&m) != health.NotHeld }) {
		return false, nil
	}
	failed := health.Judge(live, time.Now()).Where(func(_ string, d health.Domain) bool { return d.State != health.Working })
	return len(failed) > 0, r.release(ctx, cluster, live, health.HoldDomains(live, failed))
}

func (r clusterReconciler) release(ctx context.Context, object *clusterv1.Cluster, live cluster.Inventory, holds health.Holds) (err error) {
	declared := entries.ByName(entries.Of(object))
	for i := range live.Machines {
		if m := &live.Machines[i]; holds.Releases(m) {
			err = errors.Join(err, client.IgnoreNotFound(r.unhold(ctx, m.DeepCopy(), entries.SkipsRemediation(declared[cluster.EntryOf(m)]))))
		}
	}
	return err
}

// unhold leaves skip-remediation to an entry that has it too. It removes the rest with a merge patch, since a restore may have changed who owns that.
func (r clusterReconciler) unhold(ctx context.Context, m *clusterv1.Machine, sparedByEntry bool) error {
	removed := map[string]string{marks.Held: ""}
	if sparedByEntry {
		if err := r.applyAnnotations(ctx, m, nil); err != nil {
			return err
		}
	} else if m.Annotations[clusterv1.MachineSkipRemediationAnnotation] == marks.Ours {
		removed[clusterv1.MachineSkipRemediationAnnotation] = ""
	}
	return r.annotate(ctx, m, removed, map[string]any{})
}
