package main

import (
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/commands"
	"github.com/capi-faultline/faultline/internal/kube"
)

func newReplace() *cobra.Command {
	var (
		conn    connection
		replace commands.Replace
	)
	cmd := &cobra.Command{
		Use:     "replace MACHINE",
		Short:   "Replace one Machine of a pool or of a control plane, the new one first",
		Example: "  faultline replace demo-db-zone-a-7k2xq-x8w5n-b6fjd --wait",
		Args:    cobra.ExactArgs(1),
	}
	conn.bind(cmd)
	cmd.Flags().BoolVar(&replace.DryRun, "dry-run", false, "Print what would happen, and change nothing.")
	bindWait(cmd, &replace.Wait, &replace.Timeout, "Show progress until the Machine has gone. The replacement goes on if you stop waiting.")
	bindStuckAfter(cmd, &replace.StuckAfter)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := conn.connect(kube.Warnings{})
		if err != nil {
			return err
		}
		replace.Machine = client.ObjectKey{Namespace: conn.namespace, Name: machineName(args[0])}
		return replace.Run(cmd.Context(), c, cmd.OutOrStdout())
	}
	return cmd
}

// machineName also takes what kubectl get -o name prints.
func machineName(arg string) string {
	return strings.TrimPrefix(strings.TrimPrefix(arg, "machine.cluster.x-k8s.io/"), "machine/")
}
