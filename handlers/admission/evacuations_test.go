package admission_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

var pooled = manifest{Placement: abc + "workerPools: [{name: p, class: worker, replicas: 3}]"}

func withTerms(terms string) *clusterv1.Cluster {
	cluster := evacuated(pooled, "c").Object()
	cluster.Annotations[marks.Terms] = terms
	return cluster
}

func TestTermsThatCannotBeReadAreRefused(t *testing.T) {
	const at = "metadata.annotations[capi-faultline.github.io/evacuation-terms]"
	w := dev(t)
	w.AssertRefused(withTerms(`{"c": {"reasn": "fire"}}`), at+`[c].reasn: Forbidden: unknown key; did you mean "reason"? Otherwise use one of: by, drain, giveUpWorkers, keepControlPlane, reason, until [EvacuationTerms]`)
	w.AssertRefused(withTerms(`{"c": {"reason": "`+strings.Repeat("é", 257)+`"}}`), at+"[c].reason: Forbidden: it has more than 256 characters; shorten it [EvacuationTerms]")
	for _, terms := range []string{"keep", "[]", `{"c": {"until": "2h"}}`, `{"c": {"keep": "yes"}}`, `{"c": {"by": "me"}}`} {
		_, response := w.Try(withTerms(terms))
		assert.Contains(t, response.Result.Message, "[EvacuationTerms]", terms)
	}
}

func TestTermsThatWereStoredUnreadDeleteNothing(t *testing.T) {
	w := dev(t)
	w.Apply(pooled)
	w.Settle(nil)
	w.Write(withTerms(`{"c": {"keep": true}}`))
	w.Settle(nil)
	w.Stored.Annotations[marks.Terms] = "keep"
	w.Advance()
	assert.Contains(t, w.Entries(), "p-c=1")
	assert.Contains(t, strings.Join(w.Write(w.Stored), "\n"), "the Machines of every evacuated domain are kept until this is mended")
}

func TestTermsLastAsLongAsTheirEvacuation(t *testing.T) {
	const typed = `{ "c": {"reason": "fire"} }`
	w := dev(t)
	w.Manager = "kubectl"
	w.Write(withTerms(typed))
	w.Apply(evacuated(pooled, "c"))
	assert.Equal(t, typed, w.Stored.Annotations[marks.Terms], "after a manifest that lacks them")
	w.Write(withTerms("{}"))
	assert.NotContains(t, w.Stored.Annotations, marks.Terms)
	w.Write(withTerms(typed))
	w.Apply(pooled)
	assert.NotContains(t, w.Stored.Annotations, marks.Terms)
}

func TestAWriteThatEndsAnEvacuationIsWarnedOfAndRecorded(t *testing.T) {
	w := dev(t)
	w.Manager = "argocd-controller"
	w.Apply(evacuated(pooled, "b,c"))
	assert.Contains(t, w.Apply(evacuated(pooled, "b")), "a write by the field manager argocd-controller ends the evacuation of c")
	w.Manager, w.User = "", "ci"
	assert.Contains(t, w.Write(edited(w, api.EvacuateAnnotation, "")), "a write by ci, with no field manager, ends the evacuation of b")
	assert.Len(t, evacuation.Endings(w.Stored), 2)
}

// edited returns the stored Cluster with one annotation changed. "" removes it.
func edited(w *admissiontest.World, key, value string) *clusterv1.Cluster {
	cluster := w.Stored.DeepCopy()
	if metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, key, value); value == "" {
		delete(cluster.Annotations, key)
	}
	return cluster
}

func TestAnEvacuationEndsOnlyWhenSomeoneEndsIt(t *testing.T) {
	type write struct {
		manager string
		cluster func(*admissiontest.World) *clusterv1.Cluster
	}
	set := func(manager, key, value string) write {
		return write{manager, func(w *admissiontest.World) *clusterv1.Cluster { return edited(w, key, value) }}
	}
	list := func(manager, domains string) write { return set(manager, api.EvacuateAnnotation, domains) }
	replace := write{"kubectl-replace", func(*admissiontest.World) *clusterv1.Cluster { return pooled.Object() }}
	wipe := write{"", func(w *admissiontest.World) *clusterv1.Cluster {
		cluster := w.Stored.DeepCopy()
		cluster.Annotations = nil
		return cluster
	}}
	const flux, annotate = "kustomize-controller", "kubectl-annotate"
	command, undo := set(marks.Evacuator, marks.Terms, `{"b": {"by": "hand"}}`), set(marks.Evacuator, marks.Terms, "{}")
	for name, test := range map[string]struct {
		writes []write
		want   string
	}{
		"the command's outlasts kubectl replace": {[]write{command, replace}, "b"},
		"and a wipe":                             {[]write{command, wipe}, "b"},
		"and a manifest's terms":                 {[]write{command, set(flux, marks.Terms, "{}"), list(flux, "")}, "b"},
		"and ends by the command":                {[]write{command, undo}, ""},
		"or by kubectl annotate":                 {[]write{command, list(annotate, "")}, ""},
		"kubectl annotate's outlasts a sync":     {[]write{list(annotate, "b"), list(flux, "")}, "b"},
		"a manifest's outlasts a wipe":           {[]write{list(flux, "c"), wipe}, "c"},
		"and ends when the manifest drops it":    {[]write{list(flux, "c"), list(flux, "")}, ""},
		"even with kubectl replace":              {[]write{list("kubectl-replace", "c"), replace}, ""},
		"a manifest adds to the command's":       {[]write{command, list(flux, "c"), list(flux, "c")}, "b,c"},
		"and then ends only its own":             {[]write{command, list(flux, "c"), list(flux, "")}, "b"},
		"the command ends only its own too":      {[]write{list(flux, "c"), command, undo}, "c"},
	} {
		w := dev(t)
		w.Apply(pooled)
		for _, write := range test.writes {
			w.Manager = write.manager
			w.Write(write.cluster(w))
		}
		assert.Equal(t, test.want, w.Stored.Annotations[api.EvacuateAnnotation], name)
	}

	for _, overwrite := range []write{replace, wipe} {
		w := dev(t)
		w.Apply(pooled)
		w.Write(edited(w, marks.RolloutPaused, "true"))
		w.Manager = overwrite.manager
		w.Write(overwrite.cluster(w))
		assert.Contains(t, w.Stored.Annotations, marks.RolloutPaused)
		w.Write(edited(w, marks.RolloutPaused, ""))
		assert.NotContains(t, w.Stored.Annotations, marks.RolloutPaused)
	}
}

func TestARefusedUpdateIsForbiddenAndNotInvalid(t *testing.T) {
	for operation, want := range map[admissionv1.Operation]int32{admissionv1.Update: http.StatusForbidden, admissionv1.Create: http.StatusUnprocessableEntity} {
		for _, webhook := range []string{admission.MutateCluster, admission.ValidateCluster} {
			w := dev(t)
			if operation == admissionv1.Update {
				w.Apply(pooled)
			}
			req := admissiontest.Request(t, evacuated(pooled, "x").Object(), w.Stored)
			req.Operation, w.Manager = operation, "kubectl-client-side-apply"
			result := w.Call(webhook, req).Result
			assert.Equal(t, want, result.Code)
			assert.Contains(t, result.Message, "[UndeclaredDomain]")
		}
	}
}
