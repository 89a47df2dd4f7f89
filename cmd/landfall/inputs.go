package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/manifest"
	"github.com/landfall/landfall/reports"
)

var errInterrupted = errors.New("interrupted")

// interruptibly reads input, and gives up at the first Ctrl-C. A read of a pipe or a terminal cannot
// be cancelled, so it is left behind for the exit to end.
func interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, errInterrupted
	}
}

// spare refuses a report that would replace one of the files.
func (f *outputFlags) spare(files ...string) error {
	for _, path := range f.reports {
		report, err := os.Stat(path)
		if err != nil {
			continue
		}
		for _, file := range files {
			input, err := os.Stat(file)
			if err == nil && os.SameFile(input, report) {
				return usageError(fmt.Errorf("--report %s would replace an input of this run; choose another name", path))
			}
		}
	}
	return nil
}

// filesOf lists all that was read for the scenarios, but for earlier results that lay in a folder of fixtures.
func (f *outputFlags) filesOf(scenarios ...*scenario.Scenario) (files []string) {
	for _, s := range scenarios {
		files = append(append(files, s.Files...), s.Source.File)
		for _, step := range s.Steps {
			apply, _ := step.Action.(scenario.Apply)
			for _, object := range apply.Objects {
				files = append(files, object.Source.File)
			}
		}
	}
	for _, path := range f.reports {
		if _, err := reports.ReadJSON(path); err == nil {
			files = slices.DeleteFunc(files, func(file string) bool { return file == manifest.Absolute(path) })
		}
	}
	return files
}

// outliveStdout makes a write to a closed pipe fail, where it would end the run before its reports.
func outliveStdout() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
