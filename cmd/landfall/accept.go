package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/internal/diff"
)

// acceptFlags name the file of what is intended.
type acceptFlags struct {
	file string
	all  bool
}

func (f *acceptFlags) add(cmd *cobra.Command, what string) {
	cmd.Flags().StringVar(&f.file, "accept", "", "a `file` of intended "+what+", which do not fail the run")
	cmd.Flags().BoolVar(&f.all, "accept-all", false, "write all the "+what+" to the --accept file")
}

// read returns nil if there is no file.
func (f *acceptFlags) read() (*diff.AcceptFile, error) {
	if f.file == "" {
		if f.all {
			return nil, usageError(errors.New("--accept-all needs --accept FILE to write to"))
		}
		return nil, nil
	}
	_, err := os.Stat(filepath.Dir(f.file))
	if err != nil {
		return nil, usageError(fmt.Errorf("--accept: %w", err))
	}
	return diff.ReadAcceptFile(f.file, f.all)
}
