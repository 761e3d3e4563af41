//go:build !linux

package local

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func assertLoopbackOnly(t *testing.T, pids []int) {
	t.Helper()
	var list []string
	for _, pid := range pids {
		list = append(list, strconv.Itoa(pid))
	}
	// lsof's exit status is not zero when one of the processes has no listener.
	out, _, _ := run(command(t.Context(), "lsof", "-nP", "-a", "-p", strings.Join(list, ","), "-iTCP", "-sTCP:LISTEN", "-Fn"))
	require.NotEmpty(t, out)
	for line := range strings.Lines(out) {
		if address, ok := strings.CutPrefix(line, "n"); ok {
			assert.True(t, strings.HasPrefix(address, loopback+":"), "a process listens on %s", address)
		}
	}
}
