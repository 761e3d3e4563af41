package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "Write docs/commands.md.")

const commandsHead = "<!-- Generated from cmd/faultline by make generate. -->\n# Commands\n\n" +
	"Those that talk to a cluster take kubectl's `--kubeconfig`, `--context` and `-n`. `faultline serve --help` also lists Cluster API's flags for TLS, logs and diagnostics.\n\n" +
	"The exit code is 0 for success, and 1 for a failure, a refusal or a timeout. Only `plan --detailed-exitcode` gives 2, and only `evacuate` 3, when Machines stay that were to leave.\n"

// commonFlags start the names of the flags that the page's head covers.
var commonFlags = []string{"kubeconfig", "context", "log", "tls-", "v", "leader-elect-", "diagnostics", "insecure-diagnostics"}

// commandSections tells each flag once, and names it again where another command has the same.
func commandSections(cmd *cobra.Command, told map[string]bool) string {
	var page, rows strings.Builder
	var again []string
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		name := "`--" + f.Name + "`"
		switch {
		case slices.ContainsFunc(commonFlags, func(prefix string) bool { return strings.HasPrefix(f.Name, prefix) }):
		case f.Shorthand == "n" && cmd.Name() != "plan":
		case told[f.Name+f.Usage]:
			again = append(again, name)
		default:
			told[f.Name+f.Usage] = true
			if f.Shorthand != "" {
				name = "`-" + f.Shorthand + "`, " + name
			}
			meaning := f.Usage
			if !slices.Contains([]string{"", "false", "0s", "[]"}, f.DefValue) {
				meaning += " The default is `" + f.DefValue + "`."
			}
			fmt.Fprintf(&rows, "| %s | %s |\n", name, meaning)
		}
	})
	if cmd.Runnable() && !cmd.HasSubCommands() {
		fmt.Fprintf(&page, "\n## %s\n\n`%s`\n\n%s.", cmd.CommandPath(), strings.TrimSuffix(cmd.UseLine(), " [flags]"), cmd.Short)
		if len(again) > 0 {
			fmt.Fprintf(&page, " It takes %s as above.", strings.Join(again, ", "))
		}
		page.WriteString("\n")
		if rows.Len() > 0 {
			page.WriteString("\n| Flag | Meaning |\n|---|---|\n" + rows.String())
		}
	}
	for _, child := range cmd.Commands() {
		page.WriteString(commandSections(child, told))
	}
	return page.String()
}

func TestThePageOfCommandsIsUpToDate(t *testing.T) {
	const path = "../../docs/commands.md"
	want := commandsHead + commandSections(newRoot([]string{"faultline"}), map[string]bool{})
	// The default folder of the certificate depends on the environment.
	want = strings.ReplaceAll(want, os.TempDir()+"/k8s-webhook-server", "/tmp/k8s-webhook-server")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o600))
	}
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(page), "run make generate")
}
