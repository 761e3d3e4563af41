package admission_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

// Whatever is written over a live Cluster, the answer is printable, and what is admitted is admitted again as it is.
func FuzzCluster(f *testing.F) {
	stored := pool("replicas: 4")
	stored.Workers = "{name: md, class: placed, replicas: 1}"
	for _, c := range []manifest{
		stored, evacuated(pool("autoscaling: {min: 1, max: 5}, replaces: md"), "a"),
		{Variables: "{name: failureDomain, value: a}, {name: controlPlaneClass, value: large}", Workers: "{name: p-a, class: worker, variables: {overrides: [{name: failureDomain, value: b}]}}"},
	} {
		f.Add(admissiontest.Request(f, c.Object(), nil).Object.Raw)
	}
	w := admissiontest.New(f, fixture.Class("Dev", twoClasses))
	w.Apply(stored)
	w.Settle(nil)
	webhooks := admission.Webhooks{Cached: kube.Direct(w.Client), Live: kube.Direct(w.Client), StuckAfter: engine.DefaultStuckAfter}
	old := admissiontest.Request(f, w.Stored, nil).Object
	f.Fuzz(func(t *testing.T, data []byte) {
		cluster := &clusterv1.Cluster{}
		if json.Unmarshal(data, cluster) != nil {
			return // the API server decodes it first
		}
		cluster.Namespace, cluster.Name, cluster.Generation, cluster.Status = w.Stored.Namespace, w.Stored.Name, w.Stored.Generation+1, w.Stored.Status
		req := admissiontest.Request(t, cluster, nil)
		req.OldObject = old
		response := webhooks.Handle(t.Context(), admission.MutateCluster, req)
		text := strings.ReplaceAll(response.Result.Message, "\n", "") + strings.Join(response.Warnings, "")
		require.Equal(t, refusal.Printable(text), text)
		require.NotEqualValues(t, http.StatusInternalServerError, response.Result.Code, text)
		if !response.Allowed {
			return
		}
		req.Object.Raw = admissiontest.Patched(t, req, response)
		require.Empty(t, webhooks.Handle(t.Context(), admission.ValidateCluster, req).Result.Message)
		req.OldObject = req.Object
		again := webhooks.Handle(t.Context(), admission.MutateCluster, req)
		require.True(t, again.Allowed, again.Result.Message)
		require.Equal(t, hooktest.Canonical(t, req.Object.Raw), hooktest.Canonical(t, admissiontest.Patched(t, req, again)))
	})
}

func FuzzClusterClass(f *testing.F) {
	f.Add("{default: a, classes: [{name: a}, {name: b, machineInfrastructure: {templateRef: {apiVersion: i.io/v1, kind: BTemplate, name: b}}, " +
		"patches: [{name: p, definitions: [{selector: {apiVersion: i.io/v1, kind: BTemplate, matchResources: {controlPlane: true}}}]}], skipPatches: []}]}")
	empty := kube.Direct(admissiontest.New(f).Client)
	webhooks := admission.Webhooks{Cached: empty, Live: empty}
	f.Fuzz(func(t *testing.T, classes string) {
		response := webhooks.Handle(t.Context(), admission.ValidateClusterClass, admissiontest.Request(t, fixture.Class("Dev", classes), fixture.Class("Dev", twoClasses)))
		text := strings.ReplaceAll(response.Result.Message, "\n", "")
		require.Equal(t, refusal.Printable(text), text)
		require.NotEqualValues(t, http.StatusInternalServerError, response.Result.Code, text)
	})
}
