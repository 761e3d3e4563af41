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
func memory(t testing.TB, w *admissiontest.World) kube.Reader {
	class := fixture.Class("Dev", "")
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
	return admission.Webhooks{Cached: memory(t, w), StuckAfter: engine.DefaultStuckAfter}, map[string]ctrladmission.Request{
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
