package model

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Recording is what a real management cluster held of a Cluster's workers.
type Recording struct {
	Cluster     *clusterv1.Cluster            `json:"cluster"`
	Deployments []clusterv1.MachineDeployment `json:"machineDeployments"`
	Machines    []clusterv1.Machine           `json:"machines"`
	// Sets are missing from the earliest recordings.
	Sets []clusterv1.MachineSet `json:"machineSets"`
}

// Resume returns a World that goes on from a recording. No object has the annotation that pauses it any longer, and every template works.
func Resume(ctx context.Context, wiring Wiring, r Recording) *World {
	// The marks' times must not lie ahead of the model's clock.
	<-time.After(time.Until(cluster.LastWrite(r.Cluster, time.Now())))
	w := New(ctx, wiring)
	w.migrating = true
	w.stored, w.way, w.carriedOut = r.Cluster, clientSide, r.Cluster.Generation
	w.stored.TypeMeta, w.stored.Namespace, w.stored.Spec.Topology.ClassRef.Name = w.manifest.object().TypeMeta, namespace, ours

	var applied clusterv1.Cluster
	utilruntime.Must(json.Unmarshal([]byte(w.stored.Annotations[corev1.LastAppliedConfigAnnotation]), &applied))
	for _, key := range []string{corev1.LastAppliedConfigAnnotation, runtimev1.PendingHooksAnnotation, clusterv1.ClusterTopologyUpgradeStepAnnotation} {
		delete(w.stored.Annotations, key)
	}
	t, _ := cluster.Read(&applied, clusterClasses()[ours])
	w.manifest.placement, w.manifest.handWritten, w.manifest.evacuated = t.Layout.Placement, t.Entries(), t.Layout.Evacuated
	if terms := evacuation.TermsOf(marks.Migrate(w.stored)); len(terms) > 0 {
		w.manifest.terms = terms
	}
	w.manifest.controlPlane, w.stored.Spec.Topology.Variables = applied.Spec.Topology.ControlPlane, w.manifest.object().Spec.Topology.Variables

	if applied.Spec.Topology.Version != w.manifest.version() {
		w.manifest.patch++
		w.wantedVersion, w.controlPlaneVersion = w.manifest.version(), w.manifest.version()
	}
	if cluster.TurnOf(w.stored).Stage == rollout.Rolling {
		w.permits++
	}

	machines := cluster.Inventory{Machines: r.Machines}.MachinesByEntry()
	for _, md := range r.Deployments {
		delete(md.Annotations, clusterv1.PausedAnnotation)
		d := &deployment{entry: cluster.EntryOf(&md), object: &md, owner: md.Labels[api.PoolLabel]}
		d.applied, _ = w.entry(d)
		w.images[d.build().template] = w.image
		md.Name, md.Spec.Template.Spec.InfrastructureRef = clusterName+"-"+d.entry, templateRef(d.build().template)
		md.Generation, md.Status = 0, clusterv1.MachineDeploymentStatus{}
		for _, o := range machines[d.entry] {
			w.resumeMachine(d, o)
		}
		if len(d.sets) == 0 {
			w.makeSet(d, d.build())
		}
		for _, s := range d.sets {
			i := slices.IndexFunc(r.Sets, func(o clusterv1.MachineSet) bool { return o.Name == s.object.Name })
			if i >= 0 {
				s.object.Spec.Replicas, s.object.Status = r.Sets[i].Spec.Replicas, r.Sets[i].Status
			}
		}
		d.inTurn = d.outdated() && !cluster.IsOnDelete(&md)
		w.deployments = append(w.deployments, d)
	}
	for i, p := range w.manifest.placement.WorkerPools {
		w.floors[p.Name] = min(w.availableTo(p.Name), w.manifest.size(&w.manifest.placement.WorkerPools[i]))
	}
	return w
}

// resumeMachine puts a Machine in the MachineSet that its label names.
func (w *World) resumeMachine(d *deployment, o *clusterv1.Machine) {
	name, from := o.Labels[clusterv1.MachineSetNameLabel], d.build()
	if cluster.IsOutdated(o) {
		if from.version = o.Spec.Version; from.version == d.version() {
			from.template, w.images["outdated"] = "outdated", "outdated"
		}
	}
	if !slices.ContainsFunc(d.sets, func(s *machineSet) bool { return s.object.Name == name }) {
		w.makeSet(d, from).object.Name = name
	}
	m := &machine{set: d.sets[len(d.sets)-1], object: o}
	switch {
	case !o.DeletionTimestamp.IsZero():
		m.state = deleting
	case cluster.IsAvailable(o):
		m.state = available
	case o.Status.NodeRef.IsDefined():
		m.state = joined
	}
	d.machines = append(d.machines, m)
	n := int32(len(d.aliveIn(m.set)))
	m.set.object.Spec.Replicas, m.set.object.Status.Replicas = &n, &n
}
