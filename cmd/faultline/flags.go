package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/words"
)

// connection holds kubectl's flags for choosing a cluster and a namespace.
type connection struct{ kubeconfig, context, namespace string }

func (c *connection) bind(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&c.kubeconfig, "kubeconfig", "", "Path of a kubeconfig. The default is $KUBECONFIG or ~/.kube/config.")
	f.StringVar(&c.context, "context", "", "The kubeconfig's context to use.")
	f.StringVarP(&c.namespace, "namespace", "n", "", "The namespace. The default is the context's.")
}

func (c *connection) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: c.context}
	overrides.Context.Namespace = c.namespace
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
}

// connect returns a client, and sets c.namespace to the context's if no flag gave one. The API server's warnings go to warnings.
func (c *connection) connect(warnings rest.WarningHandlerWithContext) (client.Client, error) {
	loader := c.loader()
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("%w; pass --kubeconfig or set KUBECONFIG", err)
	}
	if c.namespace, _, err = loader.Namespace(); err != nil {
		return nil, err
	}
	config.QPS = -1
	config.WarningHandlerWithContext = warnings
	log.SetLogger(logr.Discard())
	return client.New(config, client.Options{Scheme: kube.Scheme()})
}

// warningPrinter prints each of the API server's warnings once.
type warningPrinter struct{ rest.WarningHandler }

func printWarnings(cmd *cobra.Command) warningPrinter {
	return warningPrinter{rest.NewWarningWriter(cmd.ErrOrStderr(), rest.WarningWriterOptions{Deduplicate: true})}
}

func (p warningPrinter) HandleWarningHeaderWithContext(_ context.Context, code int, agent, text string) {
	p.HandleWarningHeader(code, agent, text)
}

var errNameInAllNamespaces = errors.New("a Cluster is found by its namespace; use -n in place of -A")

// bindWait adds --wait and --timeout.
func bindWait(cmd *cobra.Command, wait *bool, timeout *time.Duration, usage string) {
	cmd.Flags().BoolVar(wait, "wait", false, usage)
	cmd.Flags().DurationVar(timeout, "timeout", 0, "With --wait, fail after this time, and say what is still waited for. The default is no limit.")
	addFlagCheck(cmd, func() error {
		timeoutWithoutWait := *timeout > 0 && !*wait
		if *timeout < 0 || timeoutWithoutWait {
			return errors.New("--timeout limits --wait; give both, with a duration such as 30m")
		}
		return nil
	})
}

// addFlagCheck adds a check of the flags to those that run before a command.
func addFlagCheck(cmd *cobra.Command, check func() error) {
	earlier := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if earlier == nil {
			return check()
		}
		return errors.Join(earlier(cmd, args), check())
	}
}

// format is the value of -o.
type format struct {
	value   string
	choices []string
}

// bindFormat adds -o. The first choice is the default.
func bindFormat(cmd *cobra.Command, choices ...string) *format {
	f := &format{value: choices[0], choices: choices}
	cmd.Flags().VarP(f, "output", "o", "One of: "+strings.Join(choices, ", ")+".")
	utilruntime.Must(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
	return f
}

func (f *format) String() string { return f.value }
func (f *format) Type() string   { return "format" }

func (f *format) Set(value string) error {
	if !slices.Contains(f.choices, value) {
		return errors.New(words.OneOf(value, f.choices))
	}
	f.value = value
	return nil
}

// bindStuckAfter adds --stuck-after, and refuses a value that would call every new Machine stuck.
func bindStuckAfter(cmd *cobra.Command, into *engine.StuckAfter) {
	cmd.Flags().DurationVar((*time.Duration)(into), "stuck-after", time.Duration(engine.DefaultStuckAfter), "How long a machine may take to come. A wait that lasts longer is called stuck.")
	addFlagCheck(cmd, func() error {
		if time.Duration(*into) < time.Second {
			return errors.New("--stuck-after must be 1s or more; give it the time that your slowest machine takes, such as 45m")
		}
		return nil
	})
}
