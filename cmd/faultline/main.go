// Faultline places Cluster API machines in failure domains. This package is its flags and wiring.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/capi-faultline/faultline/handlers/commands"
	"github.com/capi-faultline/faultline/internal/refusal"
)

// exitCode is an error that sets the exit code and prints nothing. The command has already printed the reason.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

func main() {
	// Go exits with 2 after a panic, but plan uses 2 for a disruptive change. With this setting a panic ends with SIGABRT instead.
	debug.SetTraceback("crash")
	err := newRoot(os.Args).ExecuteContext(signals.SetupSignalHandler())
	if code := exitCode(0); errors.As(err, &code) {
		os.Exit(int(code))
	}
	if err != nil {
		for line := range strings.SplitSeq("Error: "+err.Error(), "\n") {
			fmt.Fprintln(os.Stderr, refusal.Printable(strings.ReplaceAll(line, "\t", "  ")))
		}
		if errors.Is(err, commands.ErrStaying) {
			os.Exit(3)
		}
		os.Exit(1)
	}
}

// newRoot returns the root command. If the program has the name of a kubectl plugin, it acts as one.
func newRoot(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:           "faultline",
		Short:         "Failure domains and control-plane classes for Cluster API",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(newServe(), newPlan(), newStatus(), newEvacuate(), newReplace(), newRollout(), newExport(), newExplain(), newSchema(), newVersion())
	showUsageOnMistakes(root)
	switch strings.TrimSuffix(filepath.Base(args[0]), ".exe") {
	case "kubectl_complete-faultline":
		args = slices.Insert(slices.Clone(args), 1, cobra.ShellCompRequestCmd)
	case "kubectl-faultline":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl faultline"}
	}
	root.SetArgs(args[1:])
	return root
}

// showUsageOnMistakes adds the one line of usage to an error in the arguments or flags. Cobra would print the whole help, and after any error.
func showUsageOnMistakes(cmd *cobra.Command) {
	withUsage := func(cmd *cobra.Command, err error) error {
		if err == nil {
			return nil
		}
		return fmt.Errorf("%w\nUsage: %s\nFor more, run: %s --help", err, cmd.UseLine(), cmd.CommandPath())
	}
	cmd.SetFlagErrorFunc(withUsage)
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error { return withUsage(cmd, check(cmd, args)) }
	}
	for _, child := range cmd.Commands() {
		showUsageOnMistakes(child)
	}
}
