package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

// applyExample applies a folder of examples/ as a user would, and watches the Cluster of that name. plan must agree with the result.
func applyExample(t *testing.T, folder, cluster string) *scene.Scene {
	t.Helper()
	s := scene.New(t, management).Of(cluster)
	s.ApplyClass(s.Example(folder + "/clusterclass.yaml"))
	s.Apply(s.Example(folder + "/cluster.yaml"))
	checkExample(t, s, s.Rendered())
	return s
}

func TestDevExample(t *testing.T) {
	scene.Extra(t, "TestMakeDemo applies the same example")
	t.Parallel()
	s := applyExample(t, "dev", "demo")
	s.Expect(scene.Layout{cp: "zone-a zone-b zone-c", "by-field": "zone-a", "by-variable": "edge",
		"general": "zone-a zone-a zone-a zone-b zone-b zone-c zone-c", "gpu": "zone-b zone-c"})
	r := s.Rendered()
	s.AssertField(r.Machine[cp], "backend.inMemory.vm.provisioning.startupDuration", "20ms")
	s.AssertField(r.Machine["by-field"], "backend.inMemory.vm.provisioning.startupDuration", "10ms")

	t.Log("the stored Cluster is ejected")
	dump := filepath.Join(t.TempDir(), "dump.yaml")
	require.NoError(t, os.WriteFile(dump, []byte(s.Run("get", "cluster", "-o", "yaml")), 0o600))
	ejected, code := s.Plan(s.Example("dev/clusterclass.yaml"), "-f", dump, "--eject")
	require.Zero(t, code, ejected)
	s.Apply(ejected)
	after := s.Settled()
	s.AssertReplaced(r.State, after)
	assert.NotContains(t, after.Deployments["gpu-zone-b"].Labels, "capi-faultline.github.io/pool")
}

func TestStorageExample(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management).Of("storage")
	s.ApplyClass(s.Example("dev/clusterclass.yaml"))
	s.Apply(s.Example("dev/cluster-storage.yaml"))
	checkExample(t, s, s.Rendered())
}

func TestNutanixExample(t *testing.T) {
	t.Parallel()
	scene.New(t, management).InstallCRDs("nutanix")
	s := applyExample(t, "nutanix", "nutanix")
	r := s.Rendered()
	s.AssertField(r.Machine[cp], "memorySize", "32Gi")
	s.AssertField(r.Machine["md-0"], "cluster", "{type: name, name: pe-1}")
}

func TestHetznerExample(t *testing.T) {
	t.Parallel()
	scene.New(t, management).InstallCRDs("hetzner")
	s := applyExample(t, "hetzner", "hetzner")
	r := s.Rendered()
	s.AssertField(r.Infrastructure, "controlPlaneRegions", "[fsn1, hel1, nbg1]")
	s.AssertField(r.Machine[cp], "type", "cpx52")

	s.Apply(s.Example("hetzner/cluster-baremetal.yaml"))
	r = s.Of("hetzner-baremetal").Rendered()
	checkExample(t, s.Of("hetzner-baremetal"), r)
	s.AssertField(r.Machine[cp], "hostSelector", "{matchLabels: {role: control-plane}}")
	s.AssertField(r.Machine[cp], "installImage.image.name", "ubuntu-24.04")
	s.AssertField(r.Machine["md-0"], "imageName", "ubuntu-24.04")
	assert.Equal(t, "3600", s.Run("get", "machinehealthcheck", r.ControlPlane.Name, "-o", "jsonpath={.spec.checks.nodeStartupTimeoutSeconds}"))
}
