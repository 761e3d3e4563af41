package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-faultline/faultline/handlers/commands"
)

func newStatus() *cobra.Command {
	var (
		conn          connection
		status        commands.Status
		allNamespaces bool
	)
	cmd := &cobra.Command{
		Use:   "status [CLUSTER]",
		Short: "Show where machines are and belong, what is moving, and what is stuck",
		Args:  cobra.MaximumNArgs(1),
	}
	conn.bind(cmd)
	output := bindFormat(cmd, "table", "json", "yaml")
	cmd.Flags().BoolVarP(&allNamespaces, "all-namespaces", "A", false, "Show the Clusters of every namespace.")
	cmd.Flags().BoolVarP(&status.Watch, "watch", "w", false, "Print the status again whenever it changes, until Ctrl-C.")
	cmd.Flags().StringVarP(&status.Selector, "selector", "l", "", "Show the Clusters that match this label selector.")
	cmd.Flags().StringVar(&status.Domain, "domain", "", "Show what each Cluster loses if this failure domain goes, one line a Cluster.")
	bindWait(cmd, &status.Wait, &status.Timeout, "Wait until each Cluster's PlacementSettled condition is true.")
	bindStuckAfter(cmd, &status.StuckAfter)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		status.Name = strings.Join(args, "")
		if allNamespaces && status.Name != "" {
			return errNameInAllNamespaces
		}
		if status.Name != "" && status.Selector != "" {
			return errors.New("choose the Clusters in one way: by a name, or with -l")
		}
		c, err := conn.connect(printWarnings(cmd))
		if err != nil {
			return err
		}
		status.Format = output.value
		if !allNamespaces {
			status.Namespace = conn.namespace
		}
		return status.Run(cmd.Context(), c, cmd.OutOrStdout(), cmd.ErrOrStderr())
	}
	return cmd
}
