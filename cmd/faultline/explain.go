package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-faultline/faultline/handlers/commands/explain"
)

func newExplain() *cobra.Command {
	var recursive bool
	cmd := &cobra.Command{
		Use:     "explain [FIELD]",
		Short:   "Describe faultline's variables and their fields",
		Example: "  faultline explain placement.workerPools\n  faultline explain placement --recursive",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return explain.Complete(typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := explain.Text(strings.Join(args, ""), recursive)
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), text)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&recursive, "recursive", false, "List the fields at every depth, without their descriptions.")
	return cmd
}

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use:     "schema [FIELD]",
		Short:   "Print a JSON Schema for editors: of a Cluster's manifest, or of one variable",
		Example: "  faultline schema > faultline.schema.json\n  faultline schema placement",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return explain.PrintJSONSchema(cmd.OutOrStdout(), strings.Join(args, ""))
		},
	}
}
