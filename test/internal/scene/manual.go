package scene

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/local"
)

// Page returns a page of the manual.
func Page(t *testing.T, name string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(local.Root(), "docs", name))
	require.NoError(t, err)
	return string(page)
}

// Section returns the text under a heading of a page, up to the next heading.
func Section(t *testing.T, page, heading string) string {
	t.Helper()
	_, text, found := strings.Cut(Page(t, page), "# "+heading+"\n")
	require.True(t, found, "%s has no heading %q", page, heading)
	text, _, _ = strings.Cut(text, "\n#")
	return text
}

// Terminal is a user's shell, in a folder of its own and with the scene's namespace as its default.
type Terminal struct {
	scene *Scene
	dir   string
}

// Terminal opens one.
func (s *Scene) Terminal() Terminal {
	s.t.Helper()
	term := Terminal{s, filepath.Join(s.t.TempDir(), "work")}
	kubeconfig, err := os.ReadFile(s.Kubeconfig)
	require.NoError(s.t, err)
	term.Save("kubeconfig", string(kubeconfig))
	term.Type("kubectl config set-context --current --namespace " + s.Namespace)
	return term
}

// Save writes a file.
func (term Terminal) Save(name, text string) {
	term.scene.t.Helper()
	path := filepath.Join(term.dir, name)
	require.NoError(term.scene.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(term.scene.t, os.WriteFile(path, []byte(text), 0o600)) //nolint:gosec // the folder is the test's own
}

// Type runs a line, which must succeed, and returns what it has printed.
func (term Terminal) Type(line string) string {
	t := term.scene.t
	t.Helper()
	// As in Cluster.Kubectl, an apply does not ask for the slow OpenAPI document.
	script := strings.ReplaceAll(line, "kubectl apply", "kubectl apply --openapi-patch=false")
	if strings.HasSuffix(line, "--watch") { // Ctrl-C after the first table
		script = "set -m; exec 3< <(exec " + line + "); sed '/^Quorum/q' <&3; kill -INT $!"
	}
	out, err := term.scene.Type(t.Context(), fmt.Sprintf("cd %q; export KUBECONFIG=$PWD/kubeconfig\n%s", term.dir, script))
	t.Logf("$ %s\n%s", line, out)
	require.NoError(t, err)
	return out
}

// After holds what to check or do after the first command that contains each text.
type After map[string]func(out string)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)\\s*```")

// Commands returns the lines of the sh blocks in a text from the manual.
func Commands(t *testing.T, text string) (lines []string) {
	t.Helper()
	for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
		for line := range strings.Lines(block[1]) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	require.NotEmpty(t, lines)
	return lines
}

// Follow types each command of a text from the manual.
func (term Terminal) Follow(text string, after After) {
	t := term.scene.t
	t.Helper()
	for _, line := range Commands(t, text) {
		out := term.Type(line)
		for part, do := range after {
			if strings.Contains(line, part) {
				do(out)
				delete(after, part)
			}
		}
	}
	assert.Empty(t, after, "commands that the manual no longer has")
}
