package model

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrladmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/evacuation"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/survey"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

// Answer is what a writer is told.
type Answer struct {
	// Refusal is empty for a write that is accepted.
	Refusal  string
	Warnings []string
}

// admit passes a write through faultline's webhooks and the checks of Cluster API's. It stores nothing.
func (w *World) admit(sent, stored *clusterv1.Cluster, manager string) (*clusterv1.Cluster, Answer) {
	req := ctrladmission.Request{}
	req.Object.Raw, req.Options.Raw = encode(sent), encode(metav1.UpdateOptions{FieldManager: manager})
	if stored != nil {
		req.OldObject.Raw = encode(stored)
	}
	response := w.mutate.Handle(w.ctx, req)
	if !response.Allowed {
		return nil, w.refusal(response)
	}
	if len(response.Patches) > 0 {
		var err error
		req.Object.Raw, sent, err = patched(req.Object.Raw, encode(response.Patches))
		utilruntime.Must(err)
	}
	if refusal := w.refusedByClusterAPI(sent); refusal != "" {
		return nil, Answer{Refusal: refusal}
	}
	if verdict := w.validate.Handle(w.ctx, req); !verdict.Allowed {
		w.failf("the validating webhook refuses what the mutating one has made: %s", verdict.Result.Message)
	}
	return sent, Answer{Warnings: response.Warnings}
}

// patched applies a JSON patch to a Cluster.
func patched(before, patch []byte) (after []byte, cluster *clusterv1.Cluster, err error) {
	operations, err := jsonpatch.DecodePatch(patch)
	utilruntime.Must(err)
	if after, err = operations.Apply(before); err != nil {
		return nil, nil, err
	}
	cluster = &clusterv1.Cluster{}
	return after, cluster, json.Unmarshal(after, cluster)
}

func (w *World) refusal(response ctrladmission.Response) Answer {
	if response.Result.Code != http.StatusUnprocessableEntity {
		w.failf("the webhook fails: %s", response.Result.Message)
	}
	return Answer{Refusal: response.Result.Message}
}

// mayChangePlacement is the chart's match condition.
func mayChangePlacement(sent, stored *clusterv1.Cluster) bool {
	return survey.Differ(sent, stored) || sent.Annotations[api.EvacuateAnnotation] != stored.Annotations[api.EvacuateAnnotation]
}

func (w *World) refusedByClusterAPI(cluster *clusterv1.Cluster) string {
	if w.stored != nil && cluster.Spec.Topology.Version != w.stored.Spec.Topology.Version && w.upgrading() {
		return "Cluster API refuses: the last upgrade has not ended"
	}
	for _, e := range entries.Of(cluster) {
		if e.Replicas != nil && (e.Class == boundedClass || e.Metadata.Annotations[clusterv1.AutoscalerMaxSizeAnnotation] != "") {
			return "Cluster API refuses: " + e.Name + " has replicas and the autoscaler's annotations"
		}
	}
	return ""
}

func (w *World) store(cluster *clusterv1.Cluster) {
	if w.stored == nil || !equality.Semantic.DeepEqual(cluster.Spec, w.stored.Spec) {
		cluster.Generation++
	} else if maps.Equal(cluster.Annotations, w.stored.Annotations) {
		w.stored = cluster // only its managed fields may have changed
		return
	}
	w.stored = cluster
	w.changes++
}

// write makes edits to the manifest, and writes it. A write that is refused leaves the manifest as it was.
func (w *World) write(how way, edits string, missed bool) Answer {
	next := w.manifest.clone()
	for edit := range strings.SplitSeq(edits, ";") {
		if words := strings.Fields(edit); slices.Equal(words, []string{"revert"}) {
			next = w.earlier.clone()
			next.patch = w.manifest.patch // Cluster API allows no downgrade
			if next.terms == nil && w.manifest.terms != nil {
				next.terms = evacuation.Terms{} // leaving the annotation out would not remove it
			}
		} else if len(words) > 0 {
			next.edit(words)
		}
	}
	sent := how.merge(w.stored, w.manifest, next)
	admitted, answer := w.admit(sent, w.stored, "kubectl")
	// A write that the webhook would have refused is not made while it is away either: only a user could mend that.
	if admitted == nil || missed && w.refusedByClusterAPI(sent) != "" {
		return answer
	}
	before := w.stored
	w.disturbed = w.disturbed || before != nil && w.upgrading()
	w.earlier, w.manifest, w.way = w.manifest, next, how
	if missed {
		w.store(sent)
		w.missedWrite()
		return Answer{}
	}
	if before != nil && !mayChangePlacement(sent, before) {
		w.claimed = survey.Differ(admitted, sent)
		w.store(sent)
		return Answer{}
	}
	w.store(admitted)
	w.checkWarned(before, answer.Warnings)
	w.admittedWrite(before)
	return answer
}

// writer takes the controller's writes.
type writer struct {
	// Client is nil: the controller needs no more of it for pools than the methods here.
	client.Client
	w *World
}

func (c writer) Patch(_ context.Context, o client.Object, patch client.Patch, _ ...client.PatchOption) error {
	w, before := c.w, c.w.stored
	switch o := o.(type) {
	case *clusterv1.MachineDeployment:
		d := w.deployment(inventory.EntryOf(o))
		if d.object.ResourceVersion != o.ResourceVersion {
			return conflict(o)
		}
		w.update(d, func(md *clusterv1.MachineDeployment) { *md = *o.DeepCopy() })
		return nil
	case *clusterv1.Machine:
		for _, m := range w.deployment(inventory.EntryOf(o)).machines {
			m.marked = m.marked || m.object.Name == o.Name && metav1.HasAnnotation(o.ObjectMeta, clusterv1.DeleteMachineAnnotation)
		}
		return nil
	}
	sent := before.DeepCopy()
	if patch.Type() == types.JSONPatchType {
		operations, err := patch.Data(o)
		utilruntime.Must(err)
		if _, sent, err = patched(encode(before), operations); err != nil {
			return apierrors.NewInvalid(schema.GroupKind{}, o.GetName(), nil)
		}
	}
	admitted, answer := w.admit(sent, before, kube.FieldOwner)
	if admitted == nil {
		return apierrors.NewBadRequest(answer.Refusal)
	}
	w.store(admitted)
	w.followExpiry(before)
	w.admittedWrite(before)
	w.behind = false
	admitted.DeepCopyInto(o.(*clusterv1.Cluster))
	return nil
}

func (c writer) SubResource(string) client.SubResourceClient { return scaler{w: c.w} }

func conflict(o client.Object) error {
	return apierrors.NewConflict(schema.GroupResource{}, o.GetName(), errors.New("it has changed"))
}

type scaler struct {
	client.SubResourceClient
	w *World
}

func (s scaler) Update(_ context.Context, o client.Object, options ...client.SubResourceUpdateOption) error {
	scale := (&client.SubResourceUpdateOptions{}).ApplyOptions(options).SubResourceBody.(*autoscalingv1.Scale)
	d := s.w.deployment(inventory.EntryOf(o))
	if _, isSet := o.(*clusterv1.MachineSet); isSet {
		s.w.shrinkSet(d, o.GetName())
		return nil
	}
	if d == nil || d.object.ResourceVersion != scale.ResourceVersion {
		return conflict(o)
	}
	s.w.scale(d, scale.Spec.Replicas)
	return nil
}
