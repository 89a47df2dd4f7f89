package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/harness/scenario"
)

func newLintCommand(a *app) *cobra.Command {
	var input inputFlags
	cmd := &cobra.Command{
		Use:   "lint [PATH...]",
		Short: "Check scenarios, with their topologies and fixtures, without a cluster",
		RunE: func(_ *cobra.Command, paths []string) error {
			scenarios, err := scenario.Load(orHere(paths), input.Options)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(a.stdout, "%d checked, no problems\n", len(scenarios))
			return err
		},
	}
	input.add(cmd)
	return cmd
}
