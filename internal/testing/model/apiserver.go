package model

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrladmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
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
	response := w.faultline.Mutate.Handle(w.ctx, req)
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
	if verdict := w.faultline.Validate.Handle(w.ctx, req); !verdict.Allowed {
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
	w.checkStart(w.stored, cluster)
	w.stored = cluster
	w.changes++
}

// edited returns the manifest with some edits.
func (w *World) edited(edits string) Manifest {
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
	return next
}

// write makes edits to the manifest, and writes it. A write that is refused leaves the manifest as it was.
func (w *World) write(how way, edits string, missed bool) Answer {
	next := w.edited(edits)
	sent := how.merge(w.stored, w.manifest, next)
	admitted, answer := w.admit(sent, w.stored, "kubectl")
	// A write that the webhook would have refused is not made while it is away either: only a user could mend that.
	if admitted == nil || missed && w.refusedByClusterAPI(sent) != "" {
		return answer
	}
	before := w.stored
	w.disturbed = w.disturbed || before != nil && w.upgrading()
	w.earlier, w.manifest, w.way = w.manifest, next, how
	w.permits++
	if missed {
		w.store(sent)
		w.missedWrite()
		return Answer{}
	}
	if !w.faultline.Matches(sent, before, "kubectl") {
		w.claimed = cluster.Differ(admitted, sent)
		w.store(sent)
		return Answer{}
	}
	w.store(admitted)
	w.checkWarned(before, answer.Warnings)
	w.admittedWrite(before)
	return answer
}
