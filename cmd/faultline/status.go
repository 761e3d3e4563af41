package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-faultline/faultline/handlers/commands"
)

func newStatus() *cobra.Command {
	var (
		to     connection
		status commands.Status
		all    bool
	)
	cmd := &cobra.Command{
		Use:   "status [CLUSTER]",
		Short: "Show where machines are and belong, what is moving, and what is stuck",
		Args:  cobra.MaximumNArgs(1),
	}
	to.bind(cmd)
	output := bindFormat(cmd, "table", "json", "yaml")
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "Show the Clusters of every namespace.")
	cmd.Flags().BoolVarP(&status.Watch, "watch", "w", false, "Print the status again whenever it changes, until Ctrl-C.")
	cmd.Flags().StringVarP(&status.Selector, "selector", "l", "", "Show the Clusters that match this label selector.")
	cmd.Flags().StringVar(&status.Domain, "domain", "", "Show what each Cluster loses if this failure domain goes, one line a Cluster.")
	bindWait(cmd, &status.Wait, &status.Timeout, "Wait until each Cluster's PlacementSettled condition is true.")
	bindStuckAfter(cmd, &status.StuckAfter)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if status.Name = strings.Join(args, ""); all && status.Name != "" {
			return errNameInAllNamespaces
		}
		if status.Name != "" && status.Selector != "" {
			return errors.New("choose the Clusters in one way: by a name, or with -l")
		}
		c, err := to.connect(printWarnings(cmd))
		if err != nil {
			return err
		}
		if status.Format = output.value; !all {
			status.Namespace = to.namespace
		}
		return status.Run(cmd.Context(), c, cmd.OutOrStdout(), cmd.ErrOrStderr())
	}
	return cmd
}
