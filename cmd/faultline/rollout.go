package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/commands"
	"github.com/capi-faultline/faultline/internal/kube"
)

func newRollout() *cobra.Command {
	parent := &cobra.Command{
		Use:   "rollout (pause | resume | approve) CLUSTER",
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
		commands.Approve: "Pass what status shows a Cluster to wait for: an approval, a workload or a local volume",
	} {
		var conn connection
		cmd := &cobra.Command{Use: string(verb) + " CLUSTER", Short: short, Args: cobra.ExactArgs(1)}
		conn.bind(cmd)
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			c, err := conn.connect(kube.Warnings{})
			if err != nil {
				return err
			}
			return commands.Rollout{Cluster: client.ObjectKey{Namespace: conn.namespace, Name: args[0]}, Verb: verb}.Run(cmd.Context(), c, cmd.OutOrStdout())
		}
		parent.AddCommand(cmd)
	}
	return parent
}
