package clusterctl

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/internal/scene"
	"github.com/capi-faultline/faultline/test/local"
)

// uninstall types the commands that the manual gives for an installer.
func uninstall(t *testing.T, c *local.Cluster, installer string) {
	t.Helper()
	_, section, _ := strings.Cut(scene.Page(t, "install.md"), "## Uninstalling")
	_, section, _ = strings.Cut(section, "With "+installer+":")
	section, _, _ = strings.Cut(section, "```\n\n")
	for _, line := range scene.Commands(t, section+"```") {
		shell(t, c, line)
	}
}

// everything lists the objects, of any kind, that have faultline in their name or their namespace.
func everything(t *testing.T, c *local.Cluster) []string {
	t.Helper()
	kinds := strings.Join(strings.Fields(shell(t, c, "kubectl api-resources --verbs=list,delete -o name")), ",")
	all := shell(t, c, "kubectl get "+kinds+" -A --no-headers -o custom-columns=K:.kind,NS:.metadata.namespace,N:.metadata.name")
	// Events about objects that have gone expire by themselves.
	return slices.DeleteFunc(regexp.MustCompile(`(?m)^.*faultline.*$`).FindAllString(all, -1), func(line string) bool { return strings.HasPrefix(line, "Event ") })
}

// No Pod runs here, so the registration has no server behind it, just as after a deletion that has left it.
func TestUninstallingLeavesNothing(t *testing.T) {
	c := start(t, local.Options{NoFaultline: true})
	if !c.GarbageCollector {
		t.Skip("needs kube-controller-manager")
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ca.crt"), c.Config.CAData, 0o600))
	flags := []string{"--set", "tls.existingSecret=mine,tls.coversHooksService=true", "--set-file", "tls.caBundle=" + filepath.Join(dir, "ca.crt")}
	before := everything(t, c)

	for installer, install := range map[string]func(t *testing.T){
		"Helm": func(t *testing.T) {
			shell(t, c, fmt.Sprint("helm install faultline ", filepath.Join(local.Root(), "deploy", "charts", "faultline"), " --namespace faultline-system --create-namespace ", strings.Join(flags, " ")))
		},
		// clusterctl init would fetch cert-manager. This writes what init does for a provider.
		"clusterctl": func(t *testing.T) {
			helm, err := local.Tool(t.Context(), t.Output(), "helm")
			require.NoError(t, err)
			release, config := filepath.Join(dir, "runtime-extension-faultline", "v0.1.0"), filepath.Join(dir, "clusterctl.yaml")
			out, err := exec.CommandContext(t.Context(), filepath.Join(local.Root(), "hack", "release-manifests.sh"), append([]string{helm, release}, flags...)...).CombinedOutput()
			require.NoError(t, err, string(out))
			require.NoError(t, os.WriteFile(config, []byte("providers:\n- {name: faultline, type: RuntimeExtensionProvider, url: "+release+"/runtime-extension-components.yaml}\n"), 0o600))
			apply(t, c, shell(t, c, "clusterctl generate provider --config "+config+" --runtime-extension faultline:v0.1.0"))
			require.NoError(t, c.InstallInventory(t.Context()))
			apply(t, c, `---
{apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3, kind: Provider, providerName: faultline, type: RuntimeExtensionProvider, version: v0.1.0,
  metadata: {namespace: faultline-system, name: runtime-extension-faultline,
    labels: {clusterctl.cluster.x-k8s.io: "", clusterctl.cluster.x-k8s.io/core: inventory, cluster.x-k8s.io/provider: runtime-extension-faultline}}}`)
		},
	} {
		t.Run(installer, func(t *testing.T) {
			install(t)
			require.Contains(t, strings.Join(everything(t, c), "\n"), "ExtensionConfig")
			uninstall(t, c, installer)
			assert.Equal(t, before, everything(t, c))
			require.NoError(t, c.RestartCore(t.Context()))
		})
	}
}
