package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capi-faultline/faultline/test/internal/scene"
	"github.com/capi-faultline/faultline/test/local"
)

// With no Docker engine the example renders, and its Machines get no further.
func TestDevOnKindAppliesTheDockerExample(t *testing.T) {
	t.Parallel()
	s, state := scene.New(t, management).Of("docker"), t.TempDir()
	config, err := clientcmd.LoadFromFile(s.Kubeconfig)
	require.NoError(t, err)
	config.Contexts[config.CurrentContext].Namespace = s.Namespace
	require.NoError(t, clientcmd.WriteToFile(*config, filepath.Join(state, "kubeconfig")))
	kubectl, err := local.Tool(t.Context(), nil, "kubectl")
	require.NoError(t, err)
	step := func(name string) string {
		cmd := exec.CommandContext(t.Context(), filepath.Join(local.Root(), "hack", "dev-on-kind.sh"), name)
		cmd.Env = append(os.Environ(), "DEV_STATE="+state, "KUBECACHEDIR="+state, "PATH="+filepath.Dir(kubectl)+":"+os.Getenv("PATH"))
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}

	step("example")
	r := s.Rendered()
	r.Files = s.Example("docker/clusterclass.yaml") + "---\n" + s.Example("docker/cluster.yaml")
	checkExample(t, s, r)
	s.AssertField(r.Infrastructure, "backend.docker.failureDomains",
		"[{name: zone-a, controlPlane: true}, {name: zone-b, controlPlane: true}, {name: zone-c, controlPlane: true}]")
	assert.Contains(t, s.Run("get", "configmap", "docker-cni", "-o", "yaml"), "'192.168.0.0/16'")
	// Without Docker the control plane never comes up, and Cluster API makes no worker before it.
	s.StandInMember("docker-member", "zone-a", "DevMachine", false)
	assert.Regexp(t, `(?m)^zone-a +docker-member`, step("machines"))
}
