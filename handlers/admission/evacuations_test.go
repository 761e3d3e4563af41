package admission_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admission/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/evacuation"
	"github.com/capi-faultline/faultline/internal/marks"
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
	w.AssertRefused(withTerms(`{"c": {"kep": true}}`), at+`[c].kep: Forbidden: unknown key; did you mean "keep"? Otherwise use one of: keep, reason, until [EvacuationTerms]`)
	w.AssertRefused(withTerms(`{"c": {"reason": "`+strings.Repeat("é", 257)+`"}}`), at+"[c].reason: Forbidden: it has more than 256 characters; shorten it [EvacuationTerms]")
	for _, terms := range []string{"keep", "[]", `{"c": {"until": "2h"}}`, `{"c": {"keep": "yes"}}`} {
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
	w.Apply(evacuated(pooled, "b,c"))
	w.Manager = "argocd-controller"
	assert.Contains(t, w.Apply(evacuated(pooled, "b")), "a write by the field manager argocd-controller ends the evacuation of c")
	w.Manager, w.User = "", "ci"
	assert.Contains(t, w.Apply(pooled), "a write by ci, with no field manager, ends the evacuation of b")
	assert.Len(t, evacuation.Endings(w.Stored), 2)
}

func TestOnlyKubectlIsWarnedOfFlux(t *testing.T) {
	for name, tc := range map[string]struct {
		manager      string
		flux, warned bool
	}{
		"kubectl under Flux":     {"kubectl-annotate", true, true},
		"kubectl alone":          {"kubectl-annotate", false, false},
		"the command under Flux": {"faultline-evacuate", true, false},
	} {
		w := dev(t)
		if w.Apply(pooled); tc.flux {
			w.Stored.Labels = map[string]string{"kustomize.toolkit.fluxcd.io/name": "clusters"}
		}
		w.Manager = tc.manager
		assert.Equal(t, tc.warned, strings.Contains(strings.Join(w.Apply(evacuated(pooled, "c")), "\n"), "Flux manages this Cluster"), name)
	}
}

func TestAToolThatMayForceIsNotToldInvalid(t *testing.T) {
	for manager, want := range map[string]int32{"kustomize-controller": http.StatusForbidden, "kubectl-client-side-apply": http.StatusUnprocessableEntity} {
		for _, webhook := range []string{admission.MutateCluster, admission.ValidateCluster} {
			w := dev(t)
			w.Apply(pooled)
			req := admissiontest.Request(t, evacuated(pooled, "x").Object(), w.Stored)
			req.Operation, w.Manager = admissionv1.Update, manager
			result := w.Call(webhook, req).Result
			assert.Equal(t, want, result.Code, manager)
			assert.Contains(t, result.Message, "[UndeclaredDomain]")
		}
	}
}
