package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-faultline/faultline/handlers/plan"
)

// planFlags are the flags that are not in plan.Options.
type planFlags struct {
	conn                                 connection
	output                               *format
	live, eject, detailed, failOnWarning bool
}

func newPlan() *cobra.Command {
	var (
		o     plan.Options
		flags planFlags
	)
	cmd := &cobra.Command{
		Use:   "plan -f FILE|DIR|- [--from FILE|DIR | --live]",
		Short: "Show what files would do to the machines",
		Example: "  faultline plan -f examples/dev\n" +
			"  faultline plan -f clusters/ --from ../main/clusters/ --changed-only --detailed-exitcode\n" +
			"  faultline plan -f clusters/ --live",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("%s has no flag before it; repeat -f for each file, or pass their folder", args[0])
			}
			return nil
		},
	}
	flags.conn.bind(cmd)
	flags.output = bindFormat(cmd, "table", "markdown", "json", "yaml")
	f := cmd.Flags()
	f.Lookup("namespace").Usage = `The namespace of the objects that have none. The default is "default", or with --live the context's.`
	f.StringArrayVarP(&o.Files, "filename", "f", nil, "A file or folder with ClusterClasses, templates and Clusters, or - for stdin. Required; may be repeated.")
	f.StringArrayVar(&o.From, "from", nil, "The files as they were, to compare with. May be repeated.")
	f.StringArrayVar(&o.Exclude, "exclude", nil, "Skip the files and folders whose path ends in this glob. May be repeated.")
	f.BoolVar(&flags.live, "live", false, "Compare with the management cluster. Nothing is written to it.")
	f.BoolVar(&o.ChangedOnly, "changed-only", false, "Plan and print only the Clusters that change, and those that change alike once.")
	f.BoolVar(&flags.eject, "eject", false, "Print the Clusters with their pools as plain entries and no marks.")
	f.BoolVar(&o.Adopt, "adopt", false, "Print the Clusters with pools that take over their hand-written entries, replacing no machine.")
	f.BoolVar(&flags.detailed, "detailed-exitcode", false, "Exit with 2 if machines would, or could, be replaced or deleted.")
	f.BoolVar(&flags.failOnWarning, "fail-on-warning", false, "Exit with 1 if the plan has a warning.")
	utilruntime.Must(cmd.MarkFlagRequired("filename"))
	addFlagCheck(cmd, func() error { return flags.check(o, f.Changed("output")) })
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return flags.run(cmd, o) }
	return cmd
}

func (f *planFlags) check(o plan.Options, outputSet bool) error {
	compares := len(o.From) > 0 || f.live
	rewrites := f.eject || o.Adopt
	switch {
	case o.Adopt && (f.eject || len(o.From) > 0):
		return errors.New("--adopt reads the Clusters as they are, and compares its result with them; leave out --eject and --from")
	case rewrites && (f.live || o.ChangedOnly):
		return errors.New("--eject and --adopt rewrite the Clusters that they are given; leave out --live and --changed-only, and pass the stored Cluster with -f")
	case rewrites && outputSet && f.output.value != "yaml":
		return errors.New("--eject and --adopt print YAML; leave out -o")
	case f.live && len(o.From) > 0:
		return errors.New("--live takes the place of --from; leave out one of them")
	case !f.live && (f.conn.kubeconfig != "" || f.conn.context != ""):
		return errors.New("--kubeconfig and --context choose the management cluster for --live; add that, or leave them out")
	case f.detailed && !compares:
		return errors.New("--detailed-exitcode needs the earlier state to compare with; pass --from or --live")
	case o.ChangedOnly && !compares:
		return errors.New("--changed-only needs the earlier state to compare with; pass --from or --live")
	case slices.Contains(o.Files, "-") && slices.Contains(o.From, "-"):
		return errors.New("stdin can be read once; give -f or --from a file")
	}
	return nil
}

func (f *planFlags) run(cmd *cobra.Command, o plan.Options) (err error) {
	// A plan has nothing to clean up, and a read of stdin would not see a context end.
	signal.Reset(os.Interrupt, syscall.SIGTERM)
	log.SetLogger(logr.Discard())
	if f.live {
		if o.Live, err = f.conn.connect(rest.NoWarnings{}); err != nil {
			return err
		}
	}
	o.Stdin = cmd.InOrStdin()
	o.Namespace = cmp.Or(f.conn.namespace, metav1.NamespaceDefault)
	if term.IsTerminal(int(os.Stderr.Fd())) {
		o.Progress = showProgress
	}
	if f.eject {
		f.output.value = "eject"
	} else if o.Adopt {
		f.output.value = "adopt"
	}
	o.NoObjects = !slices.Contains([]string{"yaml", "eject", "adopt"}, f.output.value)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(130) // a plan makes much garbage and keeps little
	}
	p, err := plan.Make(cmd.Context(), o)
	if err == nil {
		err = p.Print(cmd.OutOrStdout(), cmd.ErrOrStderr(), f.output.value)
	}
	switch {
	case err != nil:
		return err
	case len(p.Refusals()) > 0:
		return exitCode(1)
	case f.failOnWarning && p.Warns():
		return errors.New("the plan has warnings, and --fail-on-warning is set")
	case f.detailed && p.Disruptive():
		return exitCode(2)
	}
	return nil
}

func showProgress(done, total int) {
	line := fmt.Sprintf("Planning: %d of %d Clusters", done, total)
	if done == total {
		line = strings.Repeat(" ", len(line))
	}
	fmt.Fprint(os.Stderr, line, "\r")
}
