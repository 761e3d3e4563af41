package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The end-to-end tests type the commands in blocks. This also covers those within sentences, which are often only a part of one.
func TestTheManualNamesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	commands := regexp.MustCompile("(?m)(?:`faultline |(?:^ *|\\$ |\\| )faultline |`)((?:plan|status|evacuate|replace|rollout|export|explain|schema|serve) [^`|#>\n]*)")
	found := 0
	for _, page := range append(pages, "../../README.md", "../../CHANGELOG.md") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, line := range commands.FindAllStringSubmatch(string(text), -1) {
			command, args, err := newRoot([]string{"faultline"}).Find(strings.Fields(line[1]))
			require.NoError(t, err, "%s: %s", page, line[1])
			command.InitDefaultHelpFlag()
			assert.False(t, command.HasSubCommands() && len(args) > 0, "%s: %s", page, line[1])
			for _, arg := range args {
				if name, isFlag := strings.CutPrefix(arg, "--"); isFlag {
					name, _, _ = strings.Cut(name, "=")
					assert.NotNil(t, command.Flag(name), "%s: %s", page, line[1])
					found++
				}
			}
		}
	}
	assert.Greater(t, found, 30, "the pattern no longer finds the commands")
}
