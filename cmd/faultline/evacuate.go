package main

import (
	"github.com/spf13/cobra"

	"github.com/capi-faultline/faultline/handlers/commands"
	"github.com/capi-faultline/faultline/internal/kube"
)

func newEvacuate() *cobra.Command {
	var (
		conn          connection
		evacuate      commands.Evacuate
		allNamespaces bool
	)
	cmd := &cobra.Command{
		Use:   "evacuate (CLUSTER | -l SELECTOR | --all) DOMAIN",
		Short: "Move the control planes and pools of Clusters out of a failure domain, or back",
		Example: `  faultline evacuate demo zone-b
  faultline evacuate -A -l env=prod zone-b --for 2h --reason "power cut" --wait
  faultline evacuate demo zone-b --drain --for 30m
  faultline evacuate -A --all zone-b --undo`,
		Args: cobra.RangeArgs(1, 2),
	}
	conn.bind(cmd)
	f := cmd.Flags()
	f.StringVarP(&evacuate.Selector, "selector", "l", "", "Evacuate the Clusters that match this label selector. Those that lack the domain are skipped.")
	f.BoolVar(&evacuate.All, "all", false, "Evacuate every Cluster that has the domain.")
	f.BoolVarP(&allNamespaces, "all-namespaces", "A", false, "With -l or --all, look in every namespace.")
	f.BoolVar(&evacuate.Undo, "undo", false, "End the evacuation, so that the control plane and the pools return.")
	f.BoolVar(&evacuate.DryRun, "dry-run", false, "Print what would move, and change nothing.")
	duration := f.Duration("for", 0, "End the evacuation after this time, once the domain provides machines again. 0 removes an end that was set before.")
	reason := f.String("reason", "", "Text for status and the Cluster's Events.")
	keep := f.Bool("keep", true, "Keep the domain's workers beside their replacements. --keep=false gives them up, with the data on them.")
	keepControlPlane := f.Bool("keep-control-plane", false, "Leave the control plane's Machines in the domain too.")
	drain := f.Bool("drain", false, "Also evict the Pods from the domain's workers, within their disruption budgets. The Nodes are cordoned in any case.")
	bindWait(cmd, &evacuate.Wait, &evacuate.Timeout, "Show progress until the machines have moved and the pools are whole. The exit code is 3 if some stay that were to leave.")
	bindStuckAfter(cmd, &evacuate.StuckAfter)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		evacuate.For = ifSet(cmd, "for", duration)
		evacuate.Reason = ifSet(cmd, "reason", reason)
		evacuate.Keep = ifSet(cmd, "keep", keep)
		evacuate.KeepControlPlane = ifSet(cmd, "keep-control-plane", keepControlPlane)
		evacuate.Drain = ifSet(cmd, "drain", drain)
		evacuate.Domain = args[len(args)-1]
		if len(args) == 2 {
			evacuate.Cluster.Name = args[0]
		}
		if allNamespaces && evacuate.Cluster.Name != "" {
			return errNameInAllNamespaces
		}
		c, err := conn.connect(kube.Warnings{}) // the command prints admission's warnings itself
		if err != nil {
			return err
		}
		if !allNamespaces {
			evacuate.Cluster.Namespace = conn.namespace
		}
		return evacuate.Run(cmd.Context(), c, cmd.OutOrStdout())
	}
	return cmd
}

// ifSet returns nil for a flag that was left out.
func ifSet[T any](cmd *cobra.Command, name string, value *T) *T {
	if cmd.Flags().Changed(name) {
		return value
	}
	return nil
}
