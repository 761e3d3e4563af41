package main

import (
	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/capi-faultline/faultline/handlers/commands"
)

func newExport() *cobra.Command {
	var (
		conn   connection
		export commands.Simplyblock
	)
	cmd := &cobra.Command{
		Use:     "simplyblock -l SELECTOR",
		Short:   "Print a StorageNodeSet with the storage groups of a workload cluster's Nodes",
		Example: "  faultline export simplyblock -n simplyblock -l node-role.kubernetes.io/storage | kubectl apply --server-side -f -",
		Args:    cobra.NoArgs,
	}
	conn.bind(cmd)
	output, f := bindFormat(cmd, "yaml", "json"), cmd.Flags()
	f.StringVarP(&export.Selector, "selector", "l", "", "The labels of the storage Nodes. Required.")
	f.StringVar(&export.Name, "name", "", "Name of the StorageNodeSet. The default is the StorageCluster's.")
	f.StringVar(&export.StorageCluster, "storage-cluster", "", "Name of the StorageCluster. The default is the only one in the namespace.")
	f.BoolVar(&export.AllowRemoval, "allow-removal", false, "Drop the nodes that are no longer selected, which makes simplyblock remove them.")
	utilruntime.Must(cmd.MarkFlagRequired("selector"))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := conn.connect(printWarnings(cmd))
		if err != nil {
			return err
		}
		export.Namespace, export.Format = conn.namespace, output.value
		return export.Run(cmd.Context(), c, cmd.OutOrStdout())
	}

	parent := &cobra.Command{
		Use:   "export",
		Short: "Print placement in the form that another system takes",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	parent.AddCommand(cmd)
	return parent
}
