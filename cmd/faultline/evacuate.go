package main

import (
	"io"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/commands"
)

func newEvacuate() *cobra.Command {
	var (
		to       connection
		evacuate commands.Evacuate
	)
	cmd := &cobra.Command{
		Use:   "evacuate CLUSTER DOMAIN",
		Short: "Move a Cluster's control plane and pools out of a failure domain, or back",
		Args:  cobra.ExactArgs(2),
	}
	to.bind(cmd)
	cmd.Flags().BoolVar(&evacuate.Undo, "undo", false, "Let them return.")
	cmd.Flags().BoolVar(&evacuate.DryRun, "dry-run", false, "Print what would move, and change nothing.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := to.connect(io.Discard) // the command prints admission's warnings itself
		if err != nil {
			return err
		}
		evacuate.Cluster, evacuate.Domain = client.ObjectKey{Namespace: to.namespace, Name: args[0]}, args[1]
		return evacuate.Run(cmd.Context(), c, cmd.OutOrStdout())
	}
	return cmd
}
