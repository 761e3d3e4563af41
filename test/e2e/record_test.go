package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/test/internal/scene"
	"github.com/capi-faultline/faultline/test/local"
)

// calls holds the last GeneratePatches request and answer, by the Cluster's namespace and name.
var calls sync.Map

type call struct {
	Request  json.RawMessage `json:"request"`
	Response json.RawMessage `json:"response"`
}

// recording says whether the examples that have no recording yet are to get one.
var recording = os.Getenv("FAULTLINE_TEST_RECORD") != ""

func keepCall(path string, request, response []byte) {
	var req runtimehooksv1.GeneratePatchesRequest
	if strings.Contains(path, "/generatepatches/") && json.Unmarshal(request, &req) == nil {
		holder := req.Items[0].HolderReference
		calls.Store(client.ObjectKey{Namespace: holder.Namespace, Name: holder.Name}, call{request, response})
	}
}

// checkExample compares an example with its plan, and records it for the replay test. A recording is
// never overwritten: it stands for the Clusters that users have.
func checkExample(t *testing.T, s *scene.Scene, r scene.Rendered) {
	t.Helper()
	s.AssertPlanned(r)
	path := filepath.Join(local.Root(), "handlers", "replay", "testdata", s.Name+".json")
	if _, err := os.Stat(path); !recording || err == nil {
		return
	}
	last, _ := calls.Load(s.Key())
	classes, cluster := &clusterv1.ClusterClassList{}, r.Cluster.DeepCopy()
	require.NoError(t, s.Client.List(t.Context(), classes, client.InNamespace(s.Namespace)))
	cluster.Status = clusterv1.ClusterStatus{}
	for i := range classes.Items {
		class := &classes.Items[i]
		class.ManagedFields, class.Annotations, class.Status = nil, nil, clusterv1.ClusterClassStatus{}
	}
	data, err := json.Marshal(struct {
		ClusterClasses []clusterv1.ClusterClass `json:"clusterClasses"`
		Cluster        *clusterv1.Cluster       `json:"cluster"`
		call
	}{classes.Items, cluster, last.(call)})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, append(data, '\n'), 0o600))
}
