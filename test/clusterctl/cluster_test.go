package clusterctl

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/local"
)

func start(t *testing.T, o local.Options) *local.Cluster {
	t.Helper()
	o.Log = t.Output()
	c, err := local.Start(t.Context(), o)
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			c.KeepLogs()
		}
		assert.NoError(t, c.Stop())
	})
	return c
}

func shell(t *testing.T, c *local.Cluster, line string) string {
	t.Helper()
	out, _, err := c.Shell(t.Context(), line)
	require.NoError(t, err)
	return out
}

func apply(t *testing.T, c *local.Cluster, manifests string) {
	t.Helper()
	_, _, err := c.Kubectl(t.Context(), manifests, "apply", "--server-side", "-f", "-")
	require.NoError(t, err)
}
