package e2e

import (
	"strings"
	"testing"

	"github.com/fluxcd/pkg/ssa"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

// flux applies a manifest with Flux's own engine, set up as kustomize-controller does for a Kustomization with force: true.
func flux(t *testing.T, s *scene.Scene, manifest string) error {
	t.Helper()
	objects, err := utilyaml.ToUnstructured([]byte(manifest))
	require.NoError(t, err)
	objects[0].SetNamespace(s.Namespace)
	engine := ssa.NewResourceManager(s.Client, nil, ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
	engine.SetOwnerLabels([]*unstructured.Unstructured{&objects[0]}, "clusters", "flux-system")
	options := ssa.DefaultApplyOptions()
	options.Force, options.Cleanup.FieldManagers = true, []ssa.FieldManager{
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply}, {Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
	}
	// Its clean-up of the managed fields can lose to a write of the status, and Flux then tries again.
	return retry.OnError(retry.DefaultRetry, func(err error) bool { return strings.Contains(err.Error(), "cleanup failed") }, func() error {
		_, err := engine.Apply(t.Context(), &objects[0], options)
		return err
	})
}

func TestFlux(t *testing.T) {
	t.Parallel()
	const annotation = "capi-faultline.github.io/evacuate"
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	manifest := pools("{name: p, class: worker, replicas: 2, failureDomains: [a, b]}").String()
	require.NoError(t, flux(t, s, manifest))
	before := s.Expect(scene.Layout{cp: "a", "p": "a b"})
	s.Condition("PlacementSettled")
	afterFlux := func() string {
		require.NoError(t, flux(t, s, manifest))
		return s.State().Cluster.Annotations[annotation]
	}

	t.Log("it does not undo kubectl annotate")
	s.Run("annotate", "cluster", "c", annotation+"=c")
	assert.Equal(t, "c", afterFlux())
	s.CLI("evacuate", "c", "c", "--undo")

	t.Log("nor the command, to which a manifest adds its own, and takes that back")
	s.CLI("evacuate", "c", "b")
	assert.Equal(t, "b", afterFlux())
	s.Expect(scene.Layout{cp: "a", "p": "a a b"})
	evacuating := pools("{name: p, class: worker, replicas: 2, failureDomains: [a, b]}")
	evacuating.Annotations = annotation + ": c"
	require.NoError(t, flux(t, s, evacuating.String()))
	assert.Equal(t, "b,c", s.State().Cluster.Annotations[annotation])
	assert.Equal(t, "b", afterFlux())
	s.Event("c", "a write by the field manager kustomize-controller ends the evacuation of c")

	t.Log("a refusal makes neither it nor kubectl apply --force delete the Cluster")
	assert.ErrorContains(t, flux(t, s, strings.Replace(manifest, "[a, b]", "[a, x]", 1)), "[UndeclaredDomain]")
	_, _, err := s.Try(strings.Replace(manifest, "[a, b]", "[a, x]", 1), "apply", "--force", "-f", "-")
	assert.ErrorContains(t, err, "[UndeclaredDomain]")
	after := s.State()
	assert.Equal(t, before.Cluster.UID, after.Cluster.UID)
	assert.Zero(t, after.Cluster.DeletionTimestamp)
	s.AssertGone(before, after, map[string]int{})
}
