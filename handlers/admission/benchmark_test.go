package admission_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	ctrladmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/pkg/api"
)

// fleet is a Cluster with many pools, each over all its domains.
func fleet(pools, domains int) manifest {
	var declared, pooled []string
	for i := range domains {
		declared = append(declared, fmt.Sprintf("{name: zone-%d, nodeLabels: {topology.kubernetes.io/zone: zone-%[1]d}}", i))
	}
	for i := range pools {
		pooled = append(pooled, fmt.Sprintf("{name: pool-%d, class: worker, replicas: %d, machineDeployment: {metadata: {labels: {team: t%[1]d}}}}", i, domains+3))
	}
	return manifest{Placement: "failureDomains: [" + strings.Join(declared, ", ") + "], workerPools: [" + strings.Join(pooled, ", ") + "]"}
}

// memory answers as a cache does: with the objects that it holds, and no decoding.
func memory(t testing.TB, w *admissiontest.World, class *clusterv1.ClusterClass) kube.Reader {
	live, err := kube.Direct(w.Client).Inventory(t.Context(), w.Stored)
	require.NoError(t, err)
	return kube.Direct(interceptor.NewClient(w.Client, interceptor.Funcs{
		Get: func(_ context.Context, _ client.WithWatch, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
			if into, isClass := into.(*clusterv1.ClusterClass); isClass {
				*into = *class
				return nil
			}
			return apierrors.NewNotFound(schema.GroupResource{}, "")
		},
		List: func(_ context.Context, _ client.WithWatch, into client.ObjectList, _ ...client.ListOption) error {
			switch list := into.(type) {
			case *clusterv1.MachineList:
				list.Items = slices.Clone(live.Machines)
			case *clusterv1.MachineDeploymentList:
				list.Items = slices.Clone(live.Deployments)
			}
			return nil
		},
	}))
}

// usualWrites returns webhooks that have no live reader at all, and the writes that must do without one.
func usualWrites(t testing.TB, c manifest) (admission.Webhooks, map[string]ctrladmission.Request) {
	w := dev(t)
	w.Apply(c)
	w.Settle(nil)
	scaled := w.Stored.DeepCopy()
	scaled.Spec.Topology.Variables[0].Value.Raw = bytes.Replace(scaled.Spec.Topology.Variables[0].Value.Raw, []byte(`"replicas":`), []byte(`"replicas":1`), 1)
	return admission.Webhooks{Cached: memory(t, w, fixture.Class("Dev", "")), StuckAfter: engine.DefaultStuckAfter}, map[string]ctrladmission.Request{
		"create":      admissiontest.Request(t, c.Object(), nil),
		"apply-again": admissiontest.Request(t, c.Object(), w.Stored),
		"scale":       admissiontest.Request(t, scaled, w.Stored),
	}
}

func TestUsualWritesNeedNoUncachedRead(t *testing.T) {
	webhooks, writes := usualWrites(t, fleet(2, 3))
	for name, req := range writes {
		response := webhooks.Handle(t.Context(), admission.MutateCluster, req)
		assert.True(t, response.Allowed, name)
		assert.NotEmpty(t, response.Patches, name)
	}
}

// BenchmarkAdmission times both webhooks on 50 pools over 10 domains, from the objects' bytes to the patch's.
func BenchmarkAdmission(b *testing.B) {
	webhooks, writes := usualWrites(b, fleet(50, 10))
	timeWrites(b, webhooks, writes)
}

func timeWrites(b *testing.B, webhooks admission.Webhooks, writes map[string]ctrladmission.Request) {
	for _, name := range slices.Sorted(maps.Keys(writes)) {
		b.Run(name, func(b *testing.B) {
			mutate, validate := writes[name], writes[name]
			validate.Object.Raw = admissiontest.Patched(b, mutate, webhooks.Handle(b.Context(), admission.MutateCluster, mutate))
			for b.Loop() {
				// Each write brings a placement that has not been seen before.
				for _, raw := range []*[]byte{&mutate.Object.Raw, &validate.Object.Raw} {
					*raw = bytes.Replace(*raw, []byte(`"workerPools":`), []byte(`"workerPools": `), 1)
				}
				response := webhooks.Handle(b.Context(), admission.MutateCluster, mutate)
				require.NoError(b, response.Complete(mutate))
				require.True(b, response.Allowed && webhooks.Handle(b.Context(), admission.ValidateCluster, validate).Allowed)
			}
		})
	}
}

// BenchmarkAdmissionAtTheLimits times both webhooks on the most domains, pools, entries and classes, with as many labels and names in
// replaces as the largest placement then has room for.
func BenchmarkAdmissionAtTheLimits(b *testing.B) {
	list := func(n int, separator string, item func(i int) string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = item(i)
		}
		return strings.Join(items, separator)
	}
	nodeLabels := list(64, ", ", func(i int) string { return fmt.Sprintf("l%d: v", i) })
	c := manifest{Placement: "failureDomains: [" + list(100, ", ", func(i int) string { return fmt.Sprintf("{name: z%d, nodeLabels: {%s}}", i, nodeLabels) }) +
		"], workerPools: [" + list(200, ", ", func(i int) string {
		pool := fmt.Sprintf("{name: p%d, class: worker, replicas: 10, failureDomains: [%s]", i, list(9, ", ", func(j int) string { return fmt.Sprint("z", (i+j)%100) }))
		if i < 18 {
			pool += fmt.Sprintf(", replaces: %q", list(1350, ",", func(j int) string { return fmt.Sprintf("%c%04d", 'a'+i, j) }))
		}
		return pool + "}"
	}) + "]", Workers: list(180, ", ", func(i int) string {
		return fmt.Sprintf("{name: h%d, class: worker, replicas: 1, failureDomain: z1}", i)
	})}
	class := fixture.Class("Dev", "{default: c0, classes: ["+list(100, ", ", func(i int) string { return fmt.Sprintf("{name: c%d}", i) })+"]}")
	w := admissiontest.New(b, class)
	w.Apply(c)
	w.Settle(nil)
	cached := memory(b, w, class)
	webhooks := admission.Webhooks{Cached: cached, Live: cached, StuckAfter: engine.DefaultStuckAfter}
	evacuated := w.Stored.DeepCopy()
	evacuated.Annotations[api.EvacuateAnnotation] = "z5"
	timeWrites(b, webhooks, map[string]ctrladmission.Request{
		"create":      admissiontest.Request(b, c.Object(), nil),
		"apply-again": admissiontest.Request(b, c.Object(), w.Stored),
		"evacuate":    admissiontest.Request(b, evacuated, w.Stored),
	})
}
