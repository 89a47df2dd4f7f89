package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/reports"
)

func newMergeCommand(a *app) *cobra.Command {
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "merge RESULT.json...",
		Short: "Join the JSON results of shards into one report",
		Long:  "Joins the JSON results of shards, or of runs on several versions. It fails if a shard is missing, and exits as the whole run would have.",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			terminal, err := output.open(a)
			if err != nil {
				return err
			}
			if err := output.spare(paths...); err != nil {
				return err
			}
			runs := make([]*result.Run, len(paths))
			for i, path := range paths {
				runs[i], err = interruptibly(cmd.Context(), func() (*result.Run, error) { return reports.ReadJSON(path) })
				if errors.Is(err, errInterrupted) {
					return err
				}
				if err != nil {
					return usageError(err)
				}
			}
			merged, err := result.Merge(runs)
			if err != nil {
				return usageError(err)
			}
			terminal.Begin(len(merged.Scenarios))
			for _, outcome := range merged.Scenarios {
				terminal.Finished(outcome)
			}
			return output.finish(a, terminal, merged)
		},
	}
	output.add(cmd)
	return cmd
}
