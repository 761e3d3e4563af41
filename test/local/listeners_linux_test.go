package local

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func assertLoopbackOnly(t *testing.T, pids []int) {
	t.Helper()
	owners := map[string]int{}
	for _, pid := range pids {
		descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		require.NoError(t, err)
		for _, descriptor := range descriptors {
			if target, err := os.Readlink(descriptor); err == nil {
				owners[target] = pid
			}
		}
	}
	const listening, hexLoopback = "0A", "0100007F:"
	listeners := 0
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		data, _ := os.ReadFile(table) // IPv6 may be off
		for line := range strings.Lines(string(data)) {
			fields := strings.Fields(line)
			address, state, inode := fields[1], fields[3], fields[9]
			if pid, ours := owners["socket:["+inode+"]"]; ours && state == listening {
				listeners++
				assert.True(t, strings.HasPrefix(address, hexLoopback), "process %d listens on %s", pid, address)
			}
		}
	}
	assert.NotZero(t, listeners)
}
