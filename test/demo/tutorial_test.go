package main

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/internal/scene"
	"github.com/capi-faultline/faultline/test/local"
)

// TestTheTutorial types each command of the tutorial, and compares all that it prints. There … stands for any text,
// and a line of it alone for any lines.
func TestTheTutorial(t *testing.T) {
	t.Parallel()
	management, err := local.Start(context.WithoutCancel(t.Context()), local.Options{Log: t.Output(), AwaitHelm: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, management.Stop()) })
	blocks := regexp.MustCompile("(?s)```console(\n.*?)```").FindAllStringSubmatch(scene.Page(t, "tutorial.md"), -1)
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		for _, step := range strings.Split(block[1], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			out, err := management.Type(t.Context(), command)
			require.NoError(t, err, out)
			want := strings.NewReplacer("\n…\n", "\n(.*\n)*", "…", ".*", " ", " +").Replace("\n" + regexp.QuoteMeta(regexp.MustCompile(" +").ReplaceAllString(strings.TrimSpace(shown), " ")) + "\n")
			require.Regexp(t, "^"+want+"$", "\n"+strings.TrimSpace(out)+"\n", command)
		}
	}

	t.Log("a value is changed as the page on upgrading says")
	require.Contains(t, scene.Page(t, "install.md"), "`--reset-then-reuse-values`")
	out, err := management.Type(t.Context(), `helm upgrade faultline deploy/charts/faultline --namespace faultline-system --wait --reset-then-reuse-values --set stuckAfter=30m
		kubectl get deployment faultline --namespace faultline-system -o yaml
		kubectl apply --dry-run=server -f docs/tutorial/3-labelled.yaml`)
	require.NoError(t, err, out)
	assert.Contains(t, out, "--stuck-after=30m")
}
