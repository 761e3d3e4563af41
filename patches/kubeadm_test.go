package patches_test

import (
	"testing"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

const labelled = `[{name: a, nodeLabels: {topology.kubernetes.io/zone: dc1, rack: r1}}, {name: b}]`

func TestNodeLabelsJoinTheKubelets(t *testing.T) {
	const ours = `rack=r1,topology.kubernetes.io/zone=dc1`
	args := func(args string) string {
		return `{joinConfiguration: {nodeRegistration: {kubeletExtraArgs: ` + args + `}}}`
	}
	for name, test := range map[string]struct{ version, template, want string }{
		"v1beta2 with no configuration": {"v1beta2", `{}`, args(`[{name: node-labels, value: "` + ours + `"}]`)},
		"v1beta2 with other arguments": {
			"v1beta2", args(`[{name: v, value: "2"}]`), args(`[{name: v, value: "2"}, {name: node-labels, value: "` + ours + `"}]`),
		},
		"v1beta2 with labels": {
			"v1beta2", args(`[{name: node-labels, value: "z=1"}, {name: v, value: "2"}]`),
			args(`[{name: node-labels, value: "z=1,` + ours + `"}, {name: v, value: "2"}]`),
		},
		"v1beta2 with the argument twice": {
			"v1beta2", args(`[{name: node-labels, value: "x=1"}, {name: node-labels, value: "z=1"}]`),
			args(`[{name: node-labels, value: "x=1"}, {name: node-labels, value: "z=1,` + ours + `"}]`),
		},
		"v1beta1 with no configuration": {"v1beta1", `{}`, args(`{node-labels: "` + ours + `"}`)},
		"v1beta1 with labels":           {"v1beta1", args(`{v: "2", node-labels: "z=1,"}`), args(`{v: "2", node-labels: "z=1,` + ours + `"}`)},
		"the domain's value wins, in the old one's place": {
			"v1beta1", args(`{node-labels: "topology.kubernetes.io/zone=old,z=1"}`), args(`{node-labels: "topology.kubernetes.io/zone=dc1,z=1,rack=r1"}`),
		},
		"labels that are there already change nothing": {
			"v1beta1", args(`{node-labels: "topology.kubernetes.io/zone=dc1,rack=r1"}`), args(`{node-labels: "topology.kubernetes.io/zone=dc1,rack=r1"}`),
		},
		"a cloud-init expression survives": {
			"v1beta1", args(`{node-labels: "host={{ ds.meta_data.hostname }}"}`), args(`{node-labels: "host={{ ds.meta_data.hostname }},` + ours + `"}`),
		},
	} {
		t.Run(name, func(t *testing.T) {
			bootstrap := hooktest.KubeadmConfig(test.version, test.template)
			caller.AssertPatched(t, hooktest.Topology{
				Variables: hooktest.Domains(labelled),
				Workers: []hooktest.Worker{
					{Name: "in-a", Domain: "a", Bootstrap: bootstrap},
					{Name: "in-b", Domain: "b", Bootstrap: bootstrap},
					{Name: "unplaced", Bootstrap: bootstrap},
				},
			}, hooktest.Changes{"in-a/bootstrap": hooktest.KubeadmConfig(test.version, test.want)})
		})
	}
}
