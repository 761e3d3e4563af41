package scene

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/test/internal/live"
)

// ImageClass is the Dev example's ClusterClass with a worker template of its own. An in-memory machine has no
// image, so the time that it takes to start stands for one.
func (s *Scene) ImageClass(startup string) string {
	s.t.Helper()
	return s.withImage(s.DevClass(nil), startup)
}

func (s *Scene) withImage(manifest, startup string) string {
	s.t.Helper()
	template := fmt.Sprintf(`{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate, metadata: {name: image-%s}, spec: {template: {spec: {backend: {inMemory: {
		vm: {provisioning: {startupDuration: %[1]s, startupJitter: "0"}}, node: {provisioning: {startupDuration: 10ms, startupJitter: "0"}}}}}}}}`, startup)
	return "# The image\n" + strings.ReplaceAll(template, "\n\t\t", " ") + "\n---\n" + s.Edit(manifest, "ClusterClass", func(class *unstructured.Unstructured) {
		workers, _, _ := unstructured.NestedSlice(class.Object, "spec", "workers", "machineDeployments")
		require.NoError(s.t, unstructured.SetNestedField(workers[0].(map[string]any), "image-"+startup, "infrastructure", "templateRef", "name"))
		require.NoError(s.t, unstructured.SetNestedSlice(class.Object, workers, "spec", "workers", "machineDeployments"))
	})
}

// Gated is a Cluster with two pools of three over a, b and c, which roll one domain at a time. rollout and pool are fields of those, and may be empty.
func Gated(rollout, pool string) Cluster {
	if rollout != "" {
		rollout = "rollout: {" + rollout + "},"
	}
	return Cluster{Placement: fmt.Sprintf(`failureDomains: [{name: a}, {name: b, controlPlane: false}, {name: c, controlPlane: false}],
		%s workerPools: [{name: p, class: worker, replicas: 3, %s}, {name: q, class: worker, replicas: 3, %[2]s}]`, rollout, pool)}
}

// GatedLayout is that of a Gated Cluster.
var GatedLayout = Layout{live.ControlPlane: "a", "p": "a b c", "q": "a b c"}

// Replaced waits until none of these entries has a Machine that it had before.
func (s *Scene) Replaced(before *live.State, entries ...string) *live.State {
	s.t.Helper()
	return s.Await(fmt.Sprint(entries, " to be replaced"), func(state *live.State) error {
		for _, entry := range entries {
			if gone := before.Gone(state)[entry]; len(gone) < len(before.Machines[entry]) {
				return fmt.Errorf("of %s only %v have gone", entry, gone)
			}
		}
		return nil
	})
}

// RolledOut waits until the Machines have settled, no domain has a turn, and every pool is behind its gate.
func (s *Scene) RolledOut() *live.State {
	s.t.Helper()
	return s.Await("the rollout to end", func(state *live.State) error {
		if turn, has := state.Cluster.Annotations["capi-faultline.github.io/rollout"]; has {
			return fmt.Errorf("the turn is %s", turn)
		}
		for name, md := range state.Deployments {
			if md.Labels[live.PoolLabel] != "" && !ptr.Deref(md.Spec.Paused, false) {
				return fmt.Errorf("%s is not paused", name)
			}
		}
		return state.Settled()
	})
}

// DropStatus takes the status off the watched Cluster's objects of these kinds while it is paused, as clusterctl move or a restore does.
func (s *Scene) DropStatus(kinds ...string) {
	s.t.Helper()
	pause := func(paused bool) {
		s.Run("patch", "cluster", s.Name, "--type=merge", "-p", fmt.Sprintf(`{"spec": {"paused": %t}}`, paused))
	}
	pause(true)
	all := []string{strings.Join(kinds, ","), "-l", clusterv1.ClusterNameLabel + "=" + s.Name + "," + live.PoolLabel}
	s.Run(append([]string{"wait", "--for=condition=Paused", fmt.Sprint("--timeout=", timeout)}, all...)...)
	for _, object := range strings.Fields(s.Run(append([]string{"get", "-o", "name"}, all...)...)) {
		s.Run("patch", object, "--subresource=status", "--type=json", "-p", `[{"op": "remove", "path": "/status"}]`)
	}
	pause(false)
}
