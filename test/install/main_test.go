// Package install tests the ways to install faultline: the chart, clusterctl, the image and go install.
package install

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/internal/scene"
	"github.com/capi-faultline/faultline/test/local"
)

var management *local.Cluster

func TestMain(m *testing.M) {
	os.Exit(scene.Main(m, &management, local.Options{APIServerOnly: true, NoFaultline: true}))
}

// try runs a program in the repository's root.
func try(t *testing.T, env []string, program string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = local.Root(), append(os.Environ(), env...)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String() + stderr.String(), err
	}
	return stdout.String(), nil
}

func run(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	out, err := try(t, env, program, args...)
	require.NoError(t, err, out)
	return out
}

func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := local.Tool(t.Context(), t.Output(), name)
	require.NoError(t, err)
	return path
}

var addOnCRDs sync.Once

// installAddOnCRDs installs the real CRDs of cert-manager and the Prometheus operator, from their Go modules.
func installAddOnCRDs(t *testing.T) {
	t.Helper()
	addOnCRDs.Do(func() {
		for module, files := range map[string][]string{
			"github.com/cert-manager/cert-manager@v1.19.1":               {"deploy/crds/cert-manager.io_certificates.yaml", "deploy/crds/cert-manager.io_issuers.yaml"},
			"github.com/prometheus-operator/prometheus-operator@v0.86.1": {"example/prometheus-operator-crd/monitoring.coreos.com_servicemonitors.yaml", "example/prometheus-operator-crd/monitoring.coreos.com_prometheusrules.yaml"},
		} {
			var downloaded struct{ Dir string }
			require.NoError(t, json.Unmarshal([]byte(run(t, nil, "go", "-C", t.TempDir(), "mod", "download", "-json", module)), &downloaded))
			dir := t.TempDir()
			for _, file := range files {
				require.NoError(t, os.Symlink(filepath.Join(downloaded.Dir, file), filepath.Join(dir, filepath.Base(file))))
			}
			require.NoError(t, management.InstallProviderCRDs(t.Context(), dir))
		}
		_, _, err := management.Kubectl(t.Context(), restrictedNamespace, "apply", "-f", "-")
		require.NoError(t, err)
	})
}

const restrictedNamespace = `
apiVersion: v1
kind: Namespace
metadata: {name: faultline-system, labels: {pod-security.kubernetes.io/warn: restricted}}`

// assertAccepted fails on a warning too, which is how a Deployment below the restricted level shows.
func assertAccepted(t *testing.T, manifests string) {
	t.Helper()
	installAddOnCRDs(t)
	_, _, err := management.Kubectl(t.Context(), manifests, "apply", "--server-side", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-")
	require.NoError(t, err)
}
