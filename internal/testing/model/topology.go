package model

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/pkg/api"
)

// readCluster is the topology controller reading the Cluster. It may act on it after later writes.
func (w *World) readCluster() {
	if w.read == nil && !w.paused() {
		w.read, w.readImage = w.stored, w.image
	}
}

// reconcileTopology is the topology controller carrying out the Cluster that it has read.
func (w *World) reconcileTopology() {
	cluster := w.read
	if w.read = nil; cluster == nil {
		return
	}
	condition := metav1.Condition{
		Type: clusterv1.ClusterTopologyReconciledCondition, Status: metav1.ConditionTrue, ObservedGeneration: cluster.Generation,
	}
	if w.hooksRefuse(cluster) {
		condition.Status, condition.Reason = metav1.ConditionFalse, clusterv1.ClusterTopologyReconciledFailedReason
	} else {
		w.reconcileDeployments(cluster)
		w.carriedOut = cluster.Generation
	}
	if conditions := append(w.connection(), condition); !slices.Equal(w.stored.Status.Conditions, conditions) {
		updated := *w.stored
		updated.Status.Conditions = conditions
		w.stored = &updated
		w.changes++
	}
}

// hookRequest is all that the hooks' verdict depends on.
type hookRequest struct {
	generation int64
	evacuated  string
}

// hooksRefuse applies the hooks' rules for a Cluster that has not passed admission.
func (w *World) hooksRefuse(object *clusterv1.Cluster) bool {
	key := hookRequest{object.Generation, object.Annotations[api.EvacuateAnnotation]}
	refused, known := w.hookVerdicts[key]
	if !known && object.Spec.Topology.ClassRef.Name == ours {
		t, _ := cluster.Read(object, clusterClasses()[ours])
		refused = len(t.Layout.CheckExpanded())+len(t.Layout.CheckAdmitted()) > 0
	}
	w.hookVerdicts[key] = refused
	return refused
}

func (w *World) reconcileDeployments(cluster *clusterv1.Cluster) {
	version, declared := cluster.Spec.Topology.Version, entries.ByName(entries.Of(cluster))
	w.wantedVersion = version
	turns := number(cmp.Or(cluster.Annotations[clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation], "1"))
	for _, d := range w.deployments {
		if d.upgrading() {
			turns--
		}
		if _, stays := declared[d.entry]; !stays && !d.deleting() {
			w.update(d, func(md *clusterv1.MachineDeployment) { md.DeletionTimestamp = new(metav1.Now()) })
		}
	}
	stable := w.controlPlaneVersion == version
	for _, e := range entries.Of(cluster) {
		switch d := w.deployment(e.Name); {
		case d == nil && stable:
			d = &deployment{entry: e.Name, object: &clusterv1.MachineDeployment{}, owner: entries.Pool(e)}
			if latest, stored := w.entry(d); stored {
				d.owner = entries.Pool(latest) // Cluster API may be acting on an earlier Cluster
			}
			w.deployments = append(w.deployments, d)
			w.applyEntry(d, e, version)
		case d == nil || d.deleting():
		case d.version() == version:
			w.applyEntry(d, e, version)
		case stable && turns > 0 && e.Metadata.Annotations[clusterv1.ClusterTopologyDeferUpgradeAnnotation] == "":
			turns--
			w.checkTurns(cluster, e)
			w.applyEntry(d, e, version)
		}
	}
}

// applyEntry is the topology controller's server-side apply, with the defaulting of replicas.
func (w *World) applyEntry(d *deployment, e entries.Entry, version string) {
	annotations := e.Metadata.Annotations
	if e.Class == boundedClass {
		annotations = labels.Merge(clusterClasses()[ours].Spec.Workers.MachineDeployments[2].Metadata.Annotations, annotations)
	}
	replicas := d.replicas()
	switch bounds, bounded := boundsOf(annotations); {
	case e.Replicas != nil:
		replicas = *e.Replicas
	case d.object.Spec.Replicas != nil && !d.ownsReplicas:
	case bounded:
		replicas = bounds.Clamp(replicas)
	default:
		replicas = 1
	}
	template := w.rotate(d.build().template, w.readImage)
	for key, value := range d.object.Annotations {
		if _, applied := d.applied.Metadata.Annotations[key]; !applied && (strings.HasPrefix(key, api.Prefix) || key == clusterv1.RevisionAnnotation) {
			annotations = labels.Merge(annotations, labels.Set{key: value})
		}
	}
	had := d.object.Spec.Rollout.Strategy.Type
	strategy := cmp.Or(e.Rollout.Strategy.Type, clusterv1.RollingUpdateMachineDeploymentStrategyType)
	if e.Rollout.Strategy.Type == "" && d.sharesStrategy {
		strategy = had
	}
	d.sharesStrategy = d.sharesStrategy && strategy == had
	same := d.build() == build{version, e.FailureDomain, template} && strategy == had
	if d.ownsReplicas = e.Replicas != nil; same && replicas == d.replicas() && entries.Same(e, d.applied) {
		return
	}
	d.applied = e
	w.update(d, func(md *clusterv1.MachineDeployment) {
		md.Namespace, md.Name, md.Annotations = namespace, clusterName+"-"+e.Name, annotations
		md.Labels = labels.Merge(e.Metadata.Labels, labels.Set{clusterv1.ClusterNameLabel: clusterName, clusterv1.ClusterTopologyMachineDeploymentNameLabel: e.Name})
		md.Spec.Replicas, md.Spec.Rollout.Strategy.Type = &replicas, strategy
		md.Spec.Deletion.Order = e.Deletion.Order
		md.Spec.Template.Spec.Version, md.Spec.Template.Spec.FailureDomain = version, e.FailureDomain
		md.Spec.Template.Spec.InfrastructureRef, md.UID = templateRef(template), cmp.Or(md.UID, types.UID(template))
	})
}

func boundsOf(annotations map[string]string) (bounds engine.Bounds, bounded bool) {
	if annotations[clusterv1.AutoscalerMaxSizeAnnotation] == "" {
		return bounds, false
	}
	return engine.Bounds{Min: number(annotations[clusterv1.AutoscalerMinSizeAnnotation]), Max: number(annotations[clusterv1.AutoscalerMaxSizeAnnotation])}, true
}

func (w *World) upgradeControlPlane() {
	if w.controlPlaneVersion != w.wantedVersion {
		w.controlPlaneVersion = w.wantedVersion
		w.changes++
	}
}

func (w *World) upgrading() bool {
	version := w.stored.Spec.Topology.Version
	return w.controlPlaneVersion != version || slices.ContainsFunc(w.deployments, func(d *deployment) bool { return d.version() != version || d.upgrading() })
}
