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
