package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheProgramIsAlsoAPluginOfKubectl(t *testing.T) {
	for want, args := range map[string][]string{
		"  kubectl faultline status [CLUSTER] [flags]\n": {"/bin/kubectl-faultline", "status", "--help"},
		"  faultline status [CLUSTER] [flags]\n":         {"faultline", "status", "--help"},
		"table\nmarkdown\njson\nyaml\n":                  {"kubectl_complete-faultline", "plan", "-o", ""},
	} {
		var out strings.Builder
		root := newRoot(args)
		root.SetOut(&out)
		root.SetErr(io.Discard)
		require.NoError(t, root.Execute())
		assert.Contains(t, out.String(), want)
	}
}

func TestAWrongCommandLineShowsItsUsage(t *testing.T) {
	for line, want := range map[string]string{
		"rollout status -n team shop": `rollout has no command "status"; to see where a rollout stands, run faultline status`,
		"rollout approve shop a":      "received 2\nUsage: faultline rollout approve (CLUSTER | -l SELECTOR | --all) [flags]\nFor more, run: faultline rollout approve --help",
		"evacuate shop --domain a":    "unknown flag: --domain\nUsage: faultline evacuate (CLUSTER | -l SELECTOR | --all) DOMAIN [flags]\n",
	} {
		assert.ErrorContains(t, newRoot(strings.Fields("faultline "+line)).Execute(), want)
	}
}

func TestAMachineMayBeNamedAsKubectlPrintsIt(t *testing.T) {
	for _, arg := range []string{"m", "machine/m", "machine.cluster.x-k8s.io/m"} {
		assert.Equal(t, "m", machineName(arg))
	}
}
