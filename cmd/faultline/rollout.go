package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/capi-faultline/faultline/handlers/commands"
	"github.com/capi-faultline/faultline/internal/kube"
)

func newRollout() *cobra.Command {
	parent := &cobra.Command{
		Use:   "rollout (pause | resume | approve) (CLUSTER | -l SELECTOR | --all)",
		Short: "Steer a rollout that goes one failure domain at a time",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("rollout has no command %q; to see where a rollout stands, run faultline status", args[0])
			}
			return nil
		},
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}, // the wrong command is the better error
		RunE:               func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	for verb, short := range map[commands.RolloutVerb]string{
		commands.Pause:   "Stop replacing the pools' outdated Machines, also in the middle of a domain",
		commands.Resume:  "Go on after a pause",
		commands.Approve: "Pass what status shows a Cluster to wait for: an approval, a window, a workload or a local volume",
	} {
		parent.AddCommand(newRolloutVerb(verb, short))
	}
	return parent
}

func newRolloutVerb(verb commands.RolloutVerb, short string) *cobra.Command {
	var (
		conn          connection
		allNamespaces bool
	)
	rollout := commands.Rollout{Verb: verb}
	cmd := &cobra.Command{Use: string(verb) + " (CLUSTER | -l SELECTOR | --all)", Short: short, Args: cobra.MaximumNArgs(1)}
	conn.bind(cmd)
	f := cmd.Flags()
	f.StringVarP(&rollout.Selector, "selector", "l", "", "Do so for the Clusters that match this label selector.")
	f.BoolVar(&rollout.All, "all", false, "Do so for every Cluster.")
	f.BoolVarP(&allNamespaces, "all-namespaces", "A", false, "With -l or --all, look in every namespace.")
	switch verb {
	case commands.Pause:
		f.DurationVar(&rollout.For, "for", 0, "End the pause after this time.")
		f.StringVar(&rollout.Reason, "reason", "", "Text for status and the Cluster's condition.")
	case commands.Approve:
		f.StringVar(&rollout.Domain, "domain", "", "Refuse unless this domain is the next to roll.")
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			rollout.Cluster.Name = args[0]
		}
		if allNamespaces && rollout.Cluster.Name != "" {
			return errNameInAllNamespaces
		}
		c, err := conn.connect(kube.Warnings{})
		if err != nil {
			return err
		}
		if !allNamespaces {
			rollout.Cluster.Namespace = conn.namespace
		}
		return rollout.Run(cmd.Context(), c, cmd.OutOrStdout())
	}
	return cmd
}
