package model

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/evacuation"
	"github.com/capi-faultline/faultline/internal/topology"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

// Recording is what a real management cluster held of a Cluster's workers.
type Recording struct {
	Cluster     *clusterv1.Cluster            `json:"cluster"`
	Deployments []clusterv1.MachineDeployment `json:"machineDeployments"`
	Machines    []clusterv1.Machine           `json:"machines"`
}

// Resume returns a World that goes on from a recording. Nothing in it is paused any longer.
func Resume(ctx context.Context, edges Edges, r Recording) *World {
	// The marks' times must not lie ahead of the model's clock.
	<-time.After(time.Until(topology.Written(r.Cluster, time.Now())))
	w := New(ctx, edges)
	w.stored, w.way, w.carriedOut = r.Cluster, clientSide, r.Cluster.Generation
	w.stored.TypeMeta, w.stored.Namespace, w.stored.Spec.Topology.ClassRef.Name = w.manifest.object().TypeMeta, namespace, ours

	var applied clusterv1.Cluster
	utilruntime.Must(json.Unmarshal([]byte(w.stored.Annotations[corev1.LastAppliedConfigAnnotation]), &applied))
	delete(w.stored.Annotations, corev1.LastAppliedConfigAnnotation)
	t, _ := topology.Read(&applied, clusterClasses()[ours])
	w.manifest.placement, w.manifest.handWritten, w.manifest.evacuated = t.Layout.Placement, t.Entries(), t.Layout.Evacuated
	if _, has := applied.Annotations[evacuation.TermsAnnotation]; has {
		w.manifest.terms, _ = evacuation.Read(&applied)
	}
	w.manifest.controlPlane, w.stored.Spec.Topology.Variables = applied.Spec.Topology.ControlPlane, w.manifest.object().Spec.Topology.Variables

	machines := inventory.Inventory{Machines: r.Machines}.Workers()
	for _, md := range r.Deployments {
		delete(md.Annotations, clusterv1.PausedAnnotation)
		d := &deployment{entry: inventory.EntryOf(&md), object: &md, owner: md.Labels[api.PoolLabel]}
		w.images[d.build().template], md.Spec.Template.Spec.InfrastructureRef = w.image, templateRef(d.build().template)
		md.Generation, md.Status = 0, clusterv1.MachineDeploymentStatus{}
		for _, o := range machines[d.entry] {
			m := &machine{build: d.build(), object: o}
			if conditions.IsFalse(o, clusterv1.MachineUpToDateCondition) {
				m.build.template, w.images["outdated"] = "outdated", "outdated"
			}
			if inventory.IsAvailable(o) {
				m.state = available
			} else if o.Status.NodeRef.IsDefined() {
				m.state = joined
			}
			d.machines = append(d.machines, m)
		}
		w.deployments = append(w.deployments, d)
	}
	for i, p := range w.manifest.placement.WorkerPools {
		w.floors[p.Name] = min(w.availableTo(p.Name), w.manifest.size(&w.manifest.placement.WorkerPools[i]))
	}
	return w
}
