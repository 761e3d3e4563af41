package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The test's own program stands in for the real one.
func TestMain(m *testing.M) {
	if os.Getenv("FAULTLINE_TEST_MAIN") == "" {
		os.Exit(m.Run())
	}
	main()
}

func program(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env, cmd.Dir = append(os.Environ(), "FAULTLINE_TEST_MAIN=1"), t.TempDir()
	return cmd
}

// A crash, which SIGQUIT brings about, must not exit with the code that means that machines are replaced.
func TestASignalEndsAPlanThatReadsStdin(t *testing.T) {
	for sent, want := range map[syscall.Signal]syscall.Signal{syscall.SIGTERM: syscall.SIGTERM, syscall.SIGQUIT: syscall.SIGABRT} {
		cmd := program(t, "plan", "-f", "-")
		stdin, err := cmd.StdinPipe()
		require.NoError(t, errors.Join(err, cmd.Start()))
		_, err = stdin.Write(make([]byte, 1<<20)) // more than a pipe holds, so it returns once the program is reading
		require.NoError(t, errors.Join(err, cmd.Process.Signal(sent)))
		require.Error(t, cmd.Wait())
		assert.Equal(t, want, cmd.ProcessState.Sys().(syscall.WaitStatus).Signal())
	}
}

func TestTheExitCodesOfAPlan(t *testing.T) {
	dev, err := filepath.Abs("../../examples/dev")
	require.NoError(t, err)
	class, file := filepath.Join(dev, "clusterclass.yaml"), filepath.Join(dev, "cluster.yaml")
	cluster, err := os.ReadFile(file)
	require.NoError(t, err)
	for _, test := range []struct {
		replicas string
		flags    []string
		want     int
	}{
		{"8", []string{"--from", class, "--from", file, "--detailed-exitcode", "--fail-on-warning"}, 0},
		{"6", []string{"--from", class, "--from", file}, 0},
		{"6", []string{"--from", class, "--from", file, "--detailed-exitcode", "--changed-only"}, 2},
		{"8", []string{"--from", file, "--detailed-exitcode", "--fail-on-warning"}, 1},
		{"-1", []string{"--from", file, "--detailed-exitcode"}, 1},
		{"7", []string{"--changed-only"}, 1},
		{"7", []string{"--live", "--from", file}, 1},
	} {
		cmd := program(t, append([]string{"plan", "-f", class, "-f", "-"}, test.flags...)...)
		cmd.Stdin = strings.NewReader(strings.Replace(string(cluster), "replicas: 7", "replicas: "+test.replicas, 1))
		out, _ := cmd.CombinedOutput()
		assert.Equal(t, test.want, cmd.ProcessState.ExitCode(), "%v: %s", test, out)
	}
}
