// Command parity runs scenarios on both providers, and fails unless their verdicts are the same.
//
// Usage: parity LANDFALL ARGUMENT...
//
// The arguments are those of `landfall test`.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/reports"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "parity:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 2 {
		return errors.New("usage: parity LANDFALL ARGUMENT")
	}
	embedded, err := test(args[0], "embedded", args[1:])
	if err != nil {
		return err
	}
	kind, err := test(args[0], "kind", args[1:])
	if err != nil {
		return err
	}
	return compare(os.Stdout, embedded, kind)
}

func test(landfall, provider string, args []string) (*result.Run, error) {
	folder, err := os.MkdirTemp("", "landfall-parity-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	report := filepath.Join(folder, provider+".json")
	cmd := exec.Command(landfall, append([]string{"test", "--provider", provider, "--report", report}, args...)...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	// A scenario may fail, as long as it does on both.
	exit := cmd.Run()
	results, err := reports.ReadJSON(report)
	if err != nil {
		return nil, fmt.Errorf("no results from %s: %w", provider, errors.Join(exit, err))
	}
	return results, nil
}
