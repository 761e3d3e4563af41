package scene

import (
	"maps"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/test/internal/live"
)

// Change applies a Cluster, waits for its Machines, and asserts that it replaced these groups and nothing else, as plan foresaw.
func (s *Scene) Change(before *live.State, cluster Cluster, replaced ...string) *live.State {
	s.t.Helper()
	s.Apply(cluster.String())
	after := s.Settled()
	s.AssertReplaced(before, after, replaced...)
	s.AssertForeseen(before, after)
	return after
}

// Replace writes a Cluster with kubectl replace. Cluster API refuses that unless the manifest holds
// the references that its controllers have filled in.
func (s *Scene) Replace(cluster Cluster) {
	s.t.Helper()
	stored := s.State().Cluster.Spec
	stored.Topology = clusterv1.Topology{}
	filledIn, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&stored)
	require.NoError(s.t, err)
	manifest := s.Edit(cluster.String(), "Cluster", func(o *unstructured.Unstructured) { maps.Copy(o.Object["spec"].(map[string]any), filledIn) })
	// kubectl reads the resource version first, and the status may change in between.
	conflict := func(err error) bool { return strings.Contains(err.Error(), "(Conflict)") }
	require.NoError(s.t, retry.OnError(wait.Backoff{Steps: 20}, conflict, func() error {
		_, _, err := s.Try(manifest, "replace", "-f", "-")
		return err
	}))
}
