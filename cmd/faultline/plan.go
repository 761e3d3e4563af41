package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-faultline/faultline/handlers/plan"
)

func newPlan() *cobra.Command {
	var (
		o               plan.Options
		eject, detailed bool
	)
	cmd := &cobra.Command{
		Use:   "plan -f FILE|DIR|- [--from FILE|DIR]",
		Short: "Show what files would do to the machines, with no cluster",
		Example: "  faultline plan -f examples/dev\n" +
			"  faultline plan -f clusters/ --from ../main/clusters/ --detailed-exitcode",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("%s has no flag before it; repeat -f for each file, or pass their folder", args[0])
			}
			return nil
		},
	}
	output, f := bindFormat(cmd, "table", "json", "yaml"), cmd.Flags()
	f.StringArrayVarP(&o.Files, "filename", "f", nil, "A file or folder with ClusterClasses, templates and Clusters, or - for stdin. Required; may be repeated.")
	f.StringArrayVar(&o.From, "from", nil, "The files as they were, to compare with. May be repeated.")
	f.StringVarP(&o.Namespace, "namespace", "n", "default", "The namespace of the objects that have none.")
	f.BoolVar(&eject, "eject", false, "Print the Clusters with their pools as plain entries and no marks.")
	f.BoolVar(&o.Adopt, "adopt", false, "Print the Clusters with pools that take over their hand-written entries, replacing no machine.")
	f.BoolVar(&detailed, "detailed-exitcode", false, "Exit with 2 if machines would be replaced or deleted.")
	utilruntime.Must(cmd.MarkFlagRequired("filename"))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case o.Adopt && (eject || len(o.From) > 0):
			return errors.New("--adopt reads the Clusters as they are, and compares its result with them; leave out --eject and --from")
		case (eject || o.Adopt) && f.Changed("output") && output.value != "yaml":
			return errors.New("--eject and --adopt print YAML; leave out -o")
		case detailed && len(o.From) == 0:
			return errors.New("--detailed-exitcode needs the earlier files to compare with; pass --from")
		case slices.Contains(o.Files, "-") && slices.Contains(o.From, "-"):
			return errors.New("stdin can be read once; give -f or --from a file")
		case eject:
			output.value = "eject"
		case o.Adopt:
			output.value = "adopt"
		}
		log.SetLogger(logr.Discard())
		if o.Stdin = cmd.InOrStdin(); term.IsTerminal(int(os.Stderr.Fd())) {
			o.Progress = showProgress
		}
		p, err := plan.Make(cmd.Context(), o)
		if err == nil {
			err = p.Print(cmd.OutOrStdout(), cmd.ErrOrStderr(), output.value)
		}
		switch {
		case err != nil:
			return err
		case len(p.Refusals()) > 0:
			return exitCode(1)
		case detailed && p.Disruptive():
			return exitCode(2)
		}
		return nil
	}
	return cmd
}

func showProgress(done, total int) {
	line := fmt.Sprintf("Planning: %d of %d Clusters", done, total)
	if done == total {
		line = strings.Repeat(" ", len(line))
	}
	fmt.Fprint(os.Stderr, line, "\r")
}
