package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/internal/run"
)

func newVersionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print Landfall's version and its default components", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(a.stdout, "landfall", run.Version())
			for _, component := range components.All() {
				_, _ = fmt.Fprintf(a.stdout, "  %s %s\n", component, component.DefaultVersion())
			}
			return err
		},
	}
}
