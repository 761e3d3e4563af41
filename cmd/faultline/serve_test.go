package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// checkServeFlags runs what precedes the server's start.
func checkServeFlags(line string) error {
	cmd := newServe()
	if err := cmd.ParseFlags(strings.Fields(line)); err != nil {
		return err
	}
	return cmd.PreRunE(cmd, nil)
}

func TestServeRefusesBadFlags(t *testing.T) {
	tooLong := strings.Repeat("a", 64)
	for line, want := range map[string]string{
		"--concurrency=0":               "--concurrency must be 1 or more; to run no controllers, pass --hooks-only",
		"--concurrency=-1":              "--concurrency must be 1 or more",
		"--concurrency=many":            `invalid argument "many" for "--concurrency" flag`,
		"--namespace=a,b":               `--namespace must be the name of one namespace, which "a,b" cannot be; to reconcile all namespaces, leave it out`,
		"--namespace=Team":              "--namespace must be the name of one namespace",
		"--namespace=" + tooLong:        "--namespace must be the name of one namespace",
		"--watch-filter=team=a":         `--watch-filter must be a label's value, which "team=a" cannot be; give only the value of the label cluster.x-k8s.io/watch-filter, such as team-a`,
		"--watch-filter=" + tooLong:     "--watch-filter must be a label's value",
		"--max-concurrent-rebalances=0": "--max-concurrent-rebalances must be 1 or more",
		"--webhook-port=0":              "--webhook-port must be between 1 and 65535",
		"--webhook-port=65536":          "--webhook-port must be between 1 and 65535",
	} {
		assert.ErrorContains(t, checkServeFlags(line), want, line)
	}
}

func TestServeReportsAllBadFlagsAtOnce(t *testing.T) {
	err := checkServeFlags("--concurrency=0 --namespace=* --watch-filter=* --stuck-after=0")
	require.Error(t, err)
	assert.Len(t, strings.Split(err.Error(), "\n"), 4)
}

func TestServeAcceptsGoodFlags(t *testing.T) {
	for _, line := range []string{"", "--namespace= --watch-filter=", "--concurrency=1 --namespace=team-a --watch-filter=Team_A.1"} {
		assert.NoError(t, checkServeFlags(line), line)
	}
}
