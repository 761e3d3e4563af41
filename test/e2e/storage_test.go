package e2e

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

const groupLabel = "faultline.node.cluster.x-k8s.io/storage-group"

// awaitLabels waits until the workload cluster has a Node for each Machine, with its domain's value of a label.
func awaitLabels(t *testing.T, s *scene.Scene, label string, groups map[string]string) {
	t.Helper()
	workload := s.Workload()
	s.Await("every Node's label", func(state *live.State) error {
		nodes, want, got := &corev1.NodeList{}, map[string]string{}, map[string]string{}
		err := workload.List(t.Context(), nodes)
		for _, node := range nodes.Items {
			got[node.Name] = node.Labels[label]
		}
		for _, m := range slices.Concat(slices.Collect(maps.Values(state.Machines))...) {
			want[m.Status.NodeRef.Name] = groups[m.Spec.FailureDomain]
		}
		if !maps.Equal(want, got) {
			return errors.Join(err, fmt.Errorf("they are %v, not %v", got, want))
		}
		return state.Settled()
	})
}

func TestLabelNodesLabelsEveryNodeAndReplacesNone(t *testing.T) {
	scene.Extra(t, "TestEveryNodeHasItsGroup labels Nodes in the same way")
	t.Parallel()
	const label = "faultline.node.cluster.x-k8s.io/failure-domain"
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	cluster := pools("{name: p, class: worker, autoscaling: {min: 2, max: 4}, failureDomains: [a, b]}")
	cluster.Workers = "{name: md, class: worker, replicas: 1, failureDomain: c}"
	s.Apply(cluster.String())
	before := s.Expect(scene.Layout{cp: "a", "p": "a b", "md": "c"})
	cluster.Placement += ", labelNodes: true"
	s.Apply(cluster.String())
	awaitLabels(t, s, label, map[string]string{"a": "a", "b": "b", "c": "c"})
	after := s.Settled()
	s.AssertReplaced(before, after)
	s.AssertForeseen(before, after)
	assert.Equal(t, label+"=b", after.Deployments["p-b"].Annotations["capacity.cluster-autoscaler.kubernetes.io/labels"])
}

func TestEveryNodeHasItsGroup(t *testing.T) {
	t.Parallel()
	const (
		plain   = "failureDomains: [{name: a}, {name: b, controlPlane: false}], "
		grouped = "failureDomains: [{name: a, storageGroup: 1}, {name: b, storageGroup: 2, controlPlane: false}], "
		pool    = "workerPools: [{name: p, class: worker, replicasPerDomain: 1}]"
		on, off = "enableStorageGroups: true, ", "enableStorageGroups: false, "
		value   = "spec.topology.variables[placement].value"
	)
	s, groups := scene.New(t, management), map[string]string{"a": "1", "b": "2"}
	s.ApplyClass(s.DevClass(nil))
	s.Apply(scene.Cluster{Placement: plain + pool}.String())
	before := s.Settled()
	s.Apply(scene.Cluster{Placement: on + grouped + pool}.String())
	awaitLabels(t, s, groupLabel, groups)
	s.AssertReplaced(before, s.Settled())
	s.AssertForeseen(before, s.State())
	s.Run("delete", "machine", before.Machines["p-b"][0].Name)
	awaitLabels(t, s, groupLabel, groups)

	s.Apply(scene.Cluster{Name: "without", Placement: off}.String())
	group := func(n string) string { return on + strings.Replace(grouped, "Group: 2", "Group: "+n, 1) + pool }
	for want, cluster := range map[string]scene.Cluster{
		".enableStorageGroups: Invalid value: false: storage is laid out once, so it cannot be changed; set it to true again, or create a new Cluster [StorageImmutable]":                        {Placement: off + plain + pool},
		".enableStorageGroups: Invalid value: true: storage is laid out once, so it cannot be changed; set it to false again, or create a new Cluster [StorageImmutable]":                        {Name: "without", Placement: on + grouped},
		".enableStorageGroups: Required value: storage is laid out once, so it cannot be removed; set it to true again [StorageImmutable]":                                                       {Placement: plain + pool},
		": Required value: it had enableStorageGroups: false, and storage is laid out once, so it cannot be removed; put the variable back [StorageImmutable]":                                   {Name: "without"},
		".failureDomains[b].storageGroup: Required value: storage groups are on, so every domain needs one":                                                                                      {Placement: on + plain + pool},
		".failureDomains[b].storageGroup: Invalid value: 2: storage groups are not on":                                                                                                           {Name: "without", Placement: off + grouped},
		".failureDomains[1].storageGroup: Invalid value: 0: failureDomains[1].storageGroup in body should be greater than or equal to 1":                                                         {Placement: group("0")},
		".failureDomains[1].storageGroup: Invalid value: -3: failureDomains[1].storageGroup in body should be greater than or equal to 1":                                                        {Placement: group("-3")},
		".failureDomains[b].storageGroup: Invalid value: 3: the domain has 1 Machine in group 2, and a node never changes group; keep that number, or empty the domain first [StorageImmutable]": {Placement: group("3")},
	} {
		assert.Contains(t, s.Refused(cluster.String()), value+want)
	}
	assert.Contains(t, s.Refused(scene.Cluster{Placement: group("2"), Workers: `{name: md, class: worker, failureDomain: a, metadata: {labels: {` + groupLabel + `: "1"}}}`}.String()), "[ReservedMark]")
}

// The in-memory workload cluster serves no custom resources, so the management cluster stands in for one.
func TestExportToSimplyblock(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	s.Mode = scene.ServerSide
	s.InstallCRDs("simplyblock")
	node := func(name, group string) {
		s.Apply(fmt.Sprintf("apiVersion: v1\nkind: Node\nmetadata: {name: %s-%s, labels: {storage: %[1]s, %[3]s: %[4]q}}", s.Namespace, name, groupLabel, group))
	}
	args := []string{"export", "simplyblock", "-l", "storage=" + s.Namespace}
	assert.Contains(t, s.CLIFails(args[:2]...), `"selector" not set`)
	assert.Contains(t, s.CLIFails(args...), "--storage-cluster must name a StorageCluster")
	s.Apply("apiVersion: storage.simplyblock.io/v1alpha1\nkind: StorageCluster\nmetadata: {name: sc}\nspec: {enableFailureDomains: true, maxSubsystemCount: 10, vcpuCount: 6}")
	node("a", "1")
	node("b", "2")
	node("d", "1")
	node("e", "2")
	for _, want := range []string{"4 ", "4 true"} {
		set := s.CLI(args...)
		s.Apply(set)
		assert.Equal(t, set, s.CLI(args...))
		assert.Equal(t, want, s.Run("get", "storagenodeset", "sc", "-o", "jsonpath={.spec.journalManager.count} {.spec.expand}"))
		node("c", "1")
	}
	s.Run("delete", "node", s.Namespace+"-c")
	assert.Contains(t, s.CLIFails(args...), "pass --allow-removal")
	s.Apply(s.CLI(append(args, "--allow-removal", "-o", "json")...))
	assert.NotContains(t, s.Run("get", "storagenodeset", "sc", "-o", "jsonpath={.spec}"), s.Namespace+"-c")
}
