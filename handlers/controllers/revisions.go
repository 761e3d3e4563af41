package controllers

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/review"
)

// removeEmptyRevisions lets the Nodes that join behind a gate take Pods.
//
// Cluster API empties the revision annotation of a paused MachineDeployment that has no MachineSet for its template. Its Machine controller
// fails to parse that, and so neither labels a Node nor removes its uninitialized taint. A missing annotation causes no such error, and
// Cluster API does not put the empty one back.
func (r clusterReconciler) removeEmptyRevisions(ctx context.Context, object *clusterv1.Cluster, s review.Survey) (err error) {
	var existing cluster.Inventory
	if s.State != nil {
		existing = s.State.Live.Inventory
	} else {
		existing, err = r.cached.Inventory(ctx, object) // a Cluster that cannot be read keeps its gates closed
	}
	for i := range existing.Deployments {
		md := &existing.Deployments[i]
		if revision, has := md.Annotations[clusterv1.RevisionAnnotation]; !has || revision != "" || !metav1.HasAnnotation(md.ObjectMeta, marks.Paused) {
			continue
		}
		// This needs no lock, since Cluster API writes a real revision again.
		without := md.DeepCopy()
		delete(without.Annotations, clusterv1.RevisionAnnotation)
		w := write{action: "RemoveRevision", reason: "EmptyBehindGate", object: md}
		err = errors.Join(err, client.IgnoreNotFound(w.done(ctx, r.writer.Patch(ctx, without, client.MergeFrom(md)))))
	}
	return err
}
