package install

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/test/local"
)

// This is the interpreter that Argo CD uses.
func TestTheHealthCheckForArgoCD(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(local.Root(), "deploy", "argocd", "argocd-cm.yaml"))
	require.NoError(t, err)
	var settings corev1.ConfigMap
	require.NoError(t, yaml.UnmarshalStrict(text, &settings))
	settled := func(fields string) string {
		return `status = {phase = "Provisioned", conditions = {{type = "PlacementSettled", ` + fields + `}}}`
	}
	for cluster, want := range map[string]string{
		`spec = {}`:                                                             "Progressing",
		`spec = {paused = true}`:                                                "Suspended",
		`status = {phase = "Provisioned"}`:                                      "Healthy",
		settled(`observedGeneration = 2, status = "True"`):                      "Healthy",
		settled(`observedGeneration = 1, status = "True"`):                      "Progressing",
		settled(`observedGeneration = 2, status = "False", reason = "Rolling"`): "Progressing",
		settled(`observedGeneration = 2, status = "False", reason = "Stuck"`):   "Degraded",
	} {
		state := lua.NewState()
		require.NoError(t, state.DoString("obj = {metadata = {generation = 2}, "+cluster+"}\n"+settings.Data["resource.customizations.health.cluster.x-k8s.io_Cluster"]))
		assert.Equal(t, want, state.GetField(state.Get(-1), "status").String(), cluster)
		state.Close()
	}
}
