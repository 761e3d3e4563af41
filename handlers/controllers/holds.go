package controllers

import (
	"context"
	"errors"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/health"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/review"
)

// holdMachines keeps the health checks off the Machines that are to be held. It trusts the cache, since a hold too many does no harm.
func (r clusterReconciler) holdMachines(ctx context.Context, s review.Survey) (err error) {
	if len(s.Holds) == 0 {
		return nil
	}
	for _, m := range machinesWhere(s.State.Live, s.Holds.Lacks) {
		w := write{action: "Hold", reason: string(s.Holds[m.Name]), object: m}
		err = errors.Join(err, client.IgnoreNotFound(w.done(ctx, r.hold(ctx, m, s.Holds[m.Name]))))
	}
	return err
}

func machinesWhere(live *cluster.Live, match func(health.Machine) bool) (machines []*clusterv1.Machine) {
	for i := range live.Machines {
		if match(cluster.ForHealth(&live.Machines[i])) {
			machines = append(machines, &live.Machines[i])
		}
	}
	return machines
}

// hold uses server-side apply, so that skip-remediation stays when the Machine's entry, which may have it too, drops it.
func (r clusterReconciler) hold(ctx context.Context, m *clusterv1.Machine, reason health.Reason) error {
	applied := map[string]string{marks.Held: string(reason)}
	if by, has := m.Annotations[clusterv1.MachineSkipRemediationAnnotation]; !has || by == marks.Ours {
		applied[clusterv1.MachineSkipRemediationAnnotation] = marks.Ours
	}
	return kube.ApplyAnnotations(ctx, r.writer, m.DeepCopy(), applied)
}

// releaseMachines ends the holds that are no longer needed. A health check may then delete a Machine at once, so it decides again without the cache.
func (r clusterReconciler) releaseMachines(ctx context.Context, object *clusterv1.Cluster, cached review.Survey) error {
	if len(machinesWhere(cached.State.Live, cached.Holds.Releases)) == 0 {
		return nil
	}
	s, err := r.surveyLive(ctx, object)
	if err != nil || !s.IsStoredAsDecided() {
		return err
	}
	return r.release(ctx, s.State, s.Holds)
}

// releaseRecovered is for a Cluster that has left faultline. Its Machines stay held until their domain has recovered.
func (r clusterReconciler) releaseRecovered(ctx context.Context, s *cluster.State) (stillHolding bool, err error) {
	if len(machinesWhere(s.Live, func(m health.Machine) bool { return m.Held != health.NotHeld })) == 0 {
		return false, nil
	}
	failed := s.Live.Health.Where(func(_ string, d health.Domain) bool { return d.State != health.Working })
	return len(failed) > 0, r.release(ctx, s, health.HoldDomains(s.Live.ForHealth(), failed))
}

func (r clusterReconciler) release(ctx context.Context, s *cluster.State, holds health.Holds) (err error) {
	declared := entries.ByName(s.Entries())
	for _, m := range machinesWhere(s.Live, holds.Releases) {
		w := write{action: "Release", reason: "NoLongerHeld", object: m}
		entrySkips := entries.SkipsRemediation(declared[cluster.EntryOf(m)])
		err = errors.Join(err, client.IgnoreNotFound(w.done(ctx, r.unhold(ctx, m.DeepCopy(), entrySkips))))
	}
	return err
}

// unhold leaves skip-remediation to an entry that has it too. It removes the rest with a merge patch, since a restore may have changed who owns that.
func (r clusterReconciler) unhold(ctx context.Context, m *clusterv1.Machine, entrySkips bool) error {
	removed := map[string]string{marks.Held: ""}
	if entrySkips {
		if err := kube.ApplyAnnotations(ctx, r.writer, m, nil); err != nil {
			return err
		}
	} else if m.Annotations[clusterv1.MachineSkipRemediationAnnotation] == marks.Ours {
		removed[clusterv1.MachineSkipRemediationAnnotation] = ""
	}
	return r.patchMeta(ctx, m, removed, map[string]any{})
}
