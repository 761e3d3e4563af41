package controllers

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/internal/survey"
	"github.com/capi-faultline/faultline/pkg/classes"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinesets/scale,verbs=update

// chores returns the rollout's waits that are the controller's to end. A MachineDeployment that no
// rollout has charge of any longer is thawed too.
func chores(s survey.Survey) []pool.Wait {
	if len(s.Review.Verdict.Refusals) > 0 {
		return nil
	}
	r := ptr.Deref(s.Review.Verdict.Rollout, pool.Rollout{})
	waits := slices.DeleteFunc(slices.Clone(r.Waits), func(w pool.Wait) bool {
		// A gate is never opened for a turn that is yet to be stored.
		return !slices.Contains(pool.Chores, w.For) || s.Pending && (w.For == pool.Thawing || w.For == pool.Opening)
	})
	for i := range s.Review.Live.Deployments {
		md := &s.Review.Live.Deployments[i]
		if name := inventory.EntryOf(md); entries.IsFrozen(md) && md.DeletionTimestamp.IsZero() && r.Gates[name] == pool.Ungated && !s.Pending {
			waits = append(waits, pool.Wait{For: pool.Thawing, Entry: name})
		}
	}
	return waits
}

// tendGates does to MachineDeployments what an entry cannot. It decides again without the cache, and each
// write fails if its object has changed since.
func (r clusterReconciler) tendGates(ctx context.Context, cluster *clusterv1.Cluster, cached survey.Survey) error {
	if len(chores(cached)) == 0 {
		return nil
	}
	s, err := r.surveyLive(ctx, cluster)
	live := entries.Index(cluster, s.Review.Live)
	for _, w := range chores(s) {
		if w.For == pool.Remediation {
			err = errors.Join(err, r.remediate(ctx, cluster, s, w.Entry))
			continue
		}
		err = errors.Join(err, r.patchDeployment(ctx, live.Deployments[w.Entry], w.For, s.Review.Sets[w.Entry]))
	}
	return err
}

// thawAll is for a Cluster that has moved to a ClusterClass without faultline. One that cannot be read keeps its gates.
func (r clusterReconciler) thawAll(ctx context.Context, cluster *clusterv1.Cluster) error {
	key := cluster.GetClassKey()
	class, err := r.cached.Class(ctx, key.Namespace, key.Name)
	if class == nil || classes.UsesFaultline(class) {
		return err
	}
	live, err := r.cached.Inventory(ctx, cluster)
	for _, cached := range live.ByEntry() {
		if !entries.IsFrozen(cached) {
			continue
		}
		md := &clusterv1.MachineDeployment{} // a patch from the cache's copy would drop the annotations that it lacks
		if err := r.live.Get(ctx, client.ObjectKeyFromObject(cached), md); err != nil {
			return client.IgnoreNotFound(err)
		}
		err = errors.Join(err, r.patchDeployment(ctx, md, pool.Thawing, nil))
	}
	return err
}

func (r clusterReconciler) patchDeployment(ctx context.Context, before *clusterv1.MachineDeployment, chore pool.Awaited, sets *entries.Sets) error {
	md := before.DeepCopy()
	switch chore {
	case pool.Freezing:
		md.Spec.Paused = new(true)
		metav1.SetMetaDataAnnotation(&md.ObjectMeta, entries.FrozenAnnotation, "")
	case pool.Thawing:
		md.Spec.Paused = nil
		delete(md.Annotations, entries.FrozenAnnotation)
	case pool.Opening:
		md.Spec.Rollout.Strategy.Type = clusterv1.RollingUpdateMachineDeploymentStrategyType
	case pool.Repointing:
		earlier := sets.Twin.Spec.Template.Spec
		md.Spec.Template.Spec.InfrastructureRef, md.Spec.Template.Spec.Bootstrap.ConfigRef = earlier.InfrastructureRef, earlier.Bootstrap.ConfigRef
	}
	return client.IgnoreNotFound(r.writer.Patch(ctx, md, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}

// remediate has a MachineSet give up one outdated Machine, as the autoscaler would. Its MachineDeployment then makes
// a new one. Scaling the MachineDeployment would not do: it takes from its oldest MachineSet, wherever the unhealthy Machine is.
func (r clusterReconciler) remediate(ctx context.Context, cluster *clusterv1.Cluster, s survey.Survey, entry string) error {
	m, set := entries.Index(cluster, s.Review.Live).ToRemediate(entry, s.Review.Sets[entry], s.Now)
	marked := m.DeepCopy()
	metav1.SetMetaDataAnnotation(&marked.ObjectMeta, clusterv1.DeleteMachineAnnotation, kube.FieldOwner)
	if err := r.writer.Patch(ctx, marked, client.MergeFromWithOptions(m, client.MergeFromWithOptimisticLock{})); err != nil {
		return client.IgnoreNotFound(err)
	}
	if err := r.setReplicas(ctx, set, *set.Spec.Replicas-1); err != nil {
		return err
	}
	r.events.recorder.Eventf(cluster, corev1.EventTypeNormal, "Remediating", "having the unhealthy Machine %s replaced, since Cluster API does not remediate behind a gate", m.Name)
	return nil
}
