package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These are the steps of dev-on-kind.sh that need no kind. The end-to-end tests run its example.

const script = "hack/dev-on-kind.sh"

func TestDevOnKindNamesWhatIsMissingBeforeItStarts(t *testing.T) {
	path, state := t.TempDir(), filepath.Join(t.TempDir(), "state")
	for _, name := range []string{"bash", "dirname", "go"} {
		program, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(program, filepath.Join(path, name)))
	}
	env := []string{"PATH=" + path, "DEV_STATE=" + state}
	out, err := try(t, env, script, "up")
	require.Error(t, err)
	assert.Equal(t, "Install these first: docker kind kubectl helm clusterctl\n", out)
	assert.NoDirExists(t, state)
	assert.Equal(t, "Nothing to remove.\n", run(t, env, script, "clean"))
}

func TestDevOnKindInstallsAndRemovesTheChartInItsOwnContext(t *testing.T) {
	installAddOnCRDs(t)
	state := t.TempDir()
	require.NoError(t, os.Symlink(management.Kubeconfig, filepath.Join(state, "kubeconfig")))
	require.NoError(t, os.WriteFile(filepath.Join(state, "tags"), []byte("dev-1\ndev-2\n"), 0o600))
	usersOwn := filepath.Join(t.TempDir(), "kubeconfig")
	env := []string{"DEV_STATE=" + state, "KUBECONFIG=" + usersOwn, "HOME=" + t.TempDir(), "PATH=" + filepath.Dir(tool(t, "helm")) + ":" + os.Getenv("PATH")}
	images := func() string {
		out, _, err := management.Kubectl(t.Context(), "", "get", "deployments", "-n", "faultline-system", "-o", "jsonpath={..image}")
		require.NoError(t, err)
		return out
	}

	run(t, env, script, "chart", "chart")
	assert.Equal(t, "faultline:dev-2", images())
	run(t, env, script, "remove_chart", "remove_chart")
	assert.Empty(t, images())
	assert.NoFileExists(t, usersOwn)
}

func TestDevOnKindNamesTheLimitsThatAreTooLow(t *testing.T) {
	limits := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(limits, "max_user_instances"), []byte("128\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(limits, "max_user_watches"), []byte("524288\n"), 0o600))
	out, err := try(t, []string{"DEV_INOTIFY=" + limits}, script, "inotify_limits")
	require.Error(t, err)
	assert.Equal(t, "Raise these limits first: sudo sysctl fs.inotify.max_user_instances=512\n", out)
}

// This management cluster has Cluster API's CRDs and none of the Docker provider's, as after a clusterctl init that has failed half way.
func TestDevOnKindRemovesNoExampleThatItNeverMade(t *testing.T) {
	state := t.TempDir()
	require.NoError(t, os.Symlink(management.Kubeconfig, filepath.Join(state, "kubeconfig")))
	assert.Empty(t, run(t, []string{"DEV_STATE=" + state, "PATH=" + filepath.Dir(tool(t, "kubectl")) + ":" + os.Getenv("PATH")}, script, "remove_example"))
}
