package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

// These run on the providers' real CRDs, but without their controllers, so the test plays those.

func awaitField(s *scene.Scene, object, path, want string) {
	s.Until(fmt.Sprintf("%s of %s to be %q", path, object, want), func(context.Context) error {
		if got := s.Run("get", object, "-o", "jsonpath={"+path+"}"); got != want {
			return fmt.Errorf("it is %q", got)
		}
		return nil
	})
}

func TestAnEditedNutanixDomainIsFollowed(t *testing.T) {
	t.Parallel()
	const mark = `.metadata.annotations.capi-faultline\.github\.io/redefined`
	s, cluster := stockNutanix(t)
	define := func(first, second, third int) string {
		cluster.Placement = fmt.Sprintf("failureDomains: [{name: fd1, nutanix: {%s}}, {name: fd2, nutanix: {%s}}, {name: fd3, nutanix: {%s}}]",
			nutanixBlock(first), nutanixBlock(second), nutanixBlock(third))
		return cluster.String()
	}
	member := func(name, domain string, definition int, joined bool) {
		s.Apply(fmt.Sprintf(`---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: NutanixMachine, metadata: {name: %s}, spec: {%s,
  image: {type: name, name: ubuntu}, memorySize: 4Gi, systemDiskSize: 40Gi, vcpuSockets: 2, vcpusPerSocket: 1}}`, name, strings.Replace(nutanixBlock(definition), "subnets", "subnet", 1)))
		s.StandInMember(name, domain, "NutanixMachine", joined)
	}
	s.Apply(define(1, 2, 3))
	s.Rendered()
	member("first", "fd1", 1, true)
	member("second", "fd2", 2, true)
	member("third", "fd3", 3, false)
	s.Status("1/1")

	assert.Contains(t, s.Refused(define(1, 2, 33)), "the control-plane Machine third is still being made here")
	before := s.Rendered()
	assert.Contains(t, s.Apply(define(1, 22, 3)), "replaces 1 of its 3 Machines")
	assert.Equal(t, []string{"two"}, before.Rolled(s.Rendered().State))
	awaitField(s, "cluster/c", mark, "fd2")

	s.RemoveStandIn("second")
	member("successor", "fd2", 22, true)
	awaitField(s, "cluster/c", mark, "")

	t.Log("a block that is added counts only if the Machines were made otherwise")
	s.RemoveStandIn("third")
	cluster.Placement = "failureDomains: [{name: fd1}, {name: fd2}, {name: fd3}]"
	s.Apply(cluster.String())
	s.Rendered()
	awaitField(s, "cluster/c", mark, "")
	assert.Contains(t, s.Apply(define(1, 2, 3)), "replaces 1 of its 2 Machines")
	s.Rendered()
	awaitField(s, "cluster/c", mark, "fd2")
}

func TestGCPsLoadBalancerIsNotCutOff(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	s.InstallCRDs("gcp")
	s.ApplyClass(s.Example("gcp/clusterclass.yaml"))
	zones := func(list string) string {
		return scene.Cluster{Class: "gcp", Placement: "failureDomains: [" + list + "]"}.String()
	}
	s.Apply(zones("{name: a}, {name: b}"))
	s.Rendered()
	s.StandInMember("first", "a", "GCPMachine", true)

	assert.Contains(t, s.Refused(zones("{name: a}, {name: c}")), "so c would stay outside it")
	assert.Contains(t, s.CLIFails("evacuate", "c", "a"), "no control-plane Machine is running in b")

	t.Log("the steps that the refusals give are taken")
	s.Apply(zones("{name: a}, {name: b}, {name: c}"))
	s.AssertField(s.Rendered().Infrastructure, "failureDomains", "[a, b, c]")
	s.StandInMember("second", "c", "GCPMachine", true)
	assert.NotContains(t, s.CLI("evacuate", "c", "a"), "gcloud")
}

func TestAK3sControlPlaneIsMovedWithItsOwnLevers(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	s.InstallCRDs("k3s")
	s.Apply("---\n{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KThreesControlPlaneTemplate, metadata: {name: dev}, spec: {template: {spec: {kthreesConfigSpec: {preK3sCommands: [date]}}}}}")
	s.ApplyClass(s.Edit(s.DevClass(nil), "ClusterClass", func(class *unstructured.Unstructured) {
		require.NoError(t, unstructured.SetNestedField(class.Object, "KThreesControlPlaneTemplate", "spec", "controlPlane", "templateRef", "kind"))
	}))
	s.Apply(scene.Cluster{Placement: "failureDomains: [{name: a}]"}.String())
	s.Run("wait", "cluster/c", "--timeout=4m", "--for=jsonpath={.status.failureDomains[0].name}=a")
	k3s := "kthreescontrolplane/" + s.Run("get", "cluster/c", "-o", "jsonpath={.spec.controlPlaneRef.name}")
	s.Run("patch", k3s, "--subresource=status", "--type=merge", "-p",
		`{"status": {"version": "v1.34.0", "updatedReplicas": 1, "observedGeneration": `+s.Run("get", k3s, "-o", "jsonpath={.metadata.generation}")+`}}`)
	s.StandInMember("first", "b", "DevMachine", true)
	s.Status("only once you edit its domains")

	assert.Contains(t, s.Apply(scene.Cluster{Placement: "failureDomains: [{name: a}, {name: c}]"}.String()), "replaces 1 of its 1 Machine")
	awaitField(s, "machine/first", `.metadata.annotations.cluster\.x-k8s\.io/delete-machine`, "faultline")
	created, err := time.Parse(time.RFC3339, s.Run("get", "machine/first", "-o", "jsonpath={.metadata.creationTimestamp}"))
	require.NoError(t, err)
	awaitField(s, k3s, ".spec.rolloutAfter", created.Add(time.Second).Format(time.RFC3339))
	s.StandInMember("successor", "a", "DevMachine", true)
	awaitField(s, k3s, ".spec.rolloutAfter", "")
	s.RemoveStandIn("first")
	awaitField(s, k3s, `.metadata.annotations.capi-faultline\.github\.io/replacing`, "")
}
