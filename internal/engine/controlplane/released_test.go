package controlplane_test

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
)

func TestAReplacementThatFormat2BeganIsFinished(t *testing.T) {
	for _, phase := range []string{"surging", "removing"} {
		data, err := os.ReadFile("../../../handlers/controllers/testdata/v2/control-plane-" + phase + ".json")
		require.NoError(t, err)
		var recording struct {
			Cluster      clusterv1.Cluster
			ControlPlane controlplanev1.KubeadmControlPlane
			Members      []clusterv1.Machine
		}
		require.NoError(t, json.Unmarshal(data, &recording))
		s := simulate(t, "", cluster.OfferedDomains(&recording.Cluster)...)
		s.Object, s.Members = cluster.FromKubeadm(&recording.ControlPlane), cluster.Inventory{Machines: recording.Members}.Members()
		marked := s.Members[slices.IndexFunc(s.Members, cluster.IsMarkedByUs)]
		s.State.Layout.Evacuated, s.version, s.fewest = []string{marked.Spec.FailureDomain}, marked.Spec.Version, 3
		s.Now = s.marks().Replacement.Since.Add(time.Minute)

		assert.Empty(t, s.finish(), phase)
		assert.Equal(t, []string{marked.Name}, s.goneNames(), phase)
	}
}
