package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/reports"
)

// outputFlags say where results go.
type outputFlags struct {
	reports []string
	verbose bool
}

func (f *outputFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.reports, "report", nil, "write a report to the `file`: .xml (JUnit), .json, .md or .html; repeatable")
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "show every step and check, and what each Karmada policy captured")
}

// brief reports whether nobody will read the details of steps that held.
func (f *outputFlags) brief() bool { return len(f.reports) == 0 && !f.verbose }

// open checks the report paths, so that a typo does not cost a whole run, and returns the terminal.
func (f *outputFlags) open(a *app) (*reports.Terminal, error) {
	for _, path := range f.reports {
		if err := reports.CheckPath(path); err != nil {
			return nil, usageError(err)
		}
		outliveStdout()
		a.drawn = a.drawn || strings.EqualFold(filepath.Ext(path), ".html")
	}
	terminal := reports.NewTerminal(a.stdout, reports.TerminalOptions{Verbose: f.verbose})
	a.status = terminal.Status
	return terminal, nil
}

// finish writes every report, and returns the run's exit code as an error. A failed expectation
// wins over a report that could not be written.
func (f *outputFlags) finish(a *app, terminal *reports.Terminal, run *result.Run) error {
	var problems []error
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		problems = append(problems, reports.Annotations(a.stdout, run))
	}
	terminal.End(run)
	for _, path := range f.reports {
		problems = append(problems, reports.WriteFile(path, run))
	}
	code, err := run.ExitCode(), errors.Join(problems...)
	if code == result.ExitOK {
		return err
	}
	if err != nil {
		a.complain(err)
	}
	return exitCode(code)
}
