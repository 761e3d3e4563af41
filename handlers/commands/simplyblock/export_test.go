package simplyblock_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/handlers/commands/simplyblock"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
)

// export makes an Export of Nodes given as name=group, with the YAML of the existing set's spec, if any.
func export(t *testing.T, nodes, existing string) simplyblock.Export {
	t.Helper()
	e := simplyblock.Export{Name: "set"}
	e.Cluster.Metadata, e.Cluster.Spec.EnableFailureDomains = simplyblock.Metadata{Name: "sc", Namespace: "ns"}, true
	for node := range strings.FieldsSeq(nodes) {
		name, group, _ := strings.Cut(node, "=")
		e.Nodes = append(e.Nodes, corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{api.StorageGroupLabel: group}}})
	}
	if existing != "" {
		require.NoError(t, yaml.UnmarshalStrict([]byte("spec: {"+existing+"}"), &e.Existing))
	}
	return e
}

const pair = "clusterName: sc, workerNodes: [a, b], nodeFailureDomains: {a: 1, b: 2}"

const (
	four = "clusterName: sc, workerNodes: [a, b, c, d], nodeFailureDomains: {a: 1, b: 2, c: 1, d: 2}"
	five = "clusterName: sc, workerNodes: [a, b, c, d, e], nodeFailureDomains: {a: 1, b: 2, c: 1, d: 2, e: 1}"
)

func TestARemovalThatTheBackendWouldRefuse(t *testing.T) {
	for _, test := range []struct{ nodes, existing, want string }{
		{"a=1 b=2 c=1", four, `"d": group 2 would have 1 node, and simplyblock refuses a removal that leaves any group fewer than 2; add a node to that group first`},
		{"a=1 b=2 c=1 e=2", four, `"d": simplyblock removes a node only while all others are online and no data moves; add nodes first`},
		{"b=2 d=2 e=1", five, `"a, c": simplyblock removes a node only while`},
	} {
		e := export(t, test.nodes, test.existing)
		e.AllowRemoval = true
		_, errs := e.NodeSet()
		assert.Contains(t, refusal.Message(errs), test.want)
	}
}

func TestNodeSet(t *testing.T) {
	const three = "clusterName: sc, workerNodes: [a, b, c], nodeFailureDomains: {a: 1, b: 2, c: 1}"
	removal, waiting := export(t, "a=1 b=2 c=1 d=2", five), export(t, "a=1 b=2 c=3", pair)
	removal.AllowRemoval, waiting.Cluster.Status.Status = true, "unready"
	for name, test := range map[string]struct {
		export simplyblock.Export
		want   string
	}{
		"new":               {export(t, "b=2 a=1", ""), pair + ", journalManager: {count: 4}"},
		"grown":             {export(t, "a=1 b=2 c=1", pair+", journalManager: {count: 5}, nodeConfigs: {a: {failureDomain: 1}}"), three + ", expand: true, journalManager: {count: 5}"},
		"again":             {export(t, "a=1 b=2 c=1", three+", expand: true, journalManager: {count: 3}"), three + ", expand: true, journalManager: {count: 4}"},
		"shrunk":            {removal, four + ", journalManager: {count: 4}"},
		"not yet activated": {waiting, "clusterName: sc, workerNodes: [a, b, c], nodeFailureDomains: {a: 1, b: 2, c: 3}, journalManager: {count: 4}"},
	} {
		set, errs := test.export.NodeSet()
		require.Empty(t, errs, name)
		got, err := yaml.Marshal(set)
		require.NoError(t, err)
		assert.YAMLEq(t, "{apiVersion: storage.simplyblock.io/v1alpha1, kind: StorageNodeSet, metadata: {name: set, namespace: ns}, spec: {"+test.want+"}}", string(got), name)
	}
}

func TestRefusals(t *testing.T) {
	off, striped := export(t, "a=1 b=2", ""), export(t, "a=1 b=2", "")
	off.Cluster.Spec.EnableFailureDomains = false
	striped.Cluster.Spec.Stripe.DataChunks, striped.Cluster.Spec.Stripe.ParityChunks = 2, 1
	const add = "; add nodes there, as a replicasPerDomain pool does"
	for want, e := range map[string]simplyblock.Export{
		`nodes: Invalid value: 0: a StorageNodeSet has from 1 to 200 nodes; change the selector`: export(t, "", ""),
		`nodes[b].labels[faultline.node.cluster.x-k8s.io/storage-group]: Invalid value: "": the Node has no storage group; ` +
			`set enableStorageGroups on its Cluster and give its Machine a domain, or narrow the selector`: export(t, "a=1 b", ""),
		`StorageCluster[sc].spec.enableFailureDomains: Invalid value: false: simplyblock would ignore the groups, and this cannot change on a live StorageCluster; create one with it set to true`: off,
		`nodes: Forbidden: all are in one group, and simplyblock needs two; select Nodes of another group too`:                                                                                     export(t, "a=1 b=1", ""),
		`nodes: Forbidden: group 2 is short by 2 nodes, since simplyblock activates only groups of equal size` + add:                                                                               export(t, "a=1 b=2 c=1 d=1", ""),
		`nodes: Forbidden: group 2 is short by 1 node, since simplyblock lets groups differ by one node at most` + add:                                                                             export(t, "a=1 b=2 c=1 d=1", pair),
		`nodes: Invalid value: 2: a stripe of 2+1 chunks needs 4 nodes; select more`:                                                                                                               striped,
		`StorageNodeSet.spec.nodeFailureDomains[b]: Invalid value: 2: the Node's label says 3, and a storage node never changes group; replace its Machine`:                                        export(t, "a=1 b=3", pair),
		`StorageNodeSet.spec.nodeConfigs[b].failureDomain: Invalid value: 0: the Node's label says 2, and a storage node never changes group; replace its Machine`:                                 export(t, "a=1 b=2", pair+", nodeConfigs: {b: {failureDomain: 0}}"),
		`StorageNodeSet.spec.workerNodes: Invalid value: "b": the Node is no longer selected, and dropping it starts removing its storage node; widen the selector, or pass --allow-removal`:       export(t, "a=1 c=2", pair),
		`StorageNodeSet.spec.clusterName: Invalid value: "other": the set belongs to another StorageCluster; choose another --name`:                                                                export(t, "a=1 b=2", "clusterName: other"),
	} {
		_, errs := e.NodeSet()
		assert.Equal(t, want+" [StorageExport]", refusal.Message(errs))
	}
}
