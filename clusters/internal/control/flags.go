package control

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/process"
)

var helps sync.Map // of func() (string, error), by fingerprint and program

// Help is a program's help text, which has its version's flags and feature gates.
func Help(install components.Install, program string) (string, error) {
	read, _ := helps.LoadOrStore(install.Fingerprint+program, sync.OnceValues(func() (string, error) {
		// Go's own flag package ends the help with a status of 0 or 2, depending on how it is used.
		help, err := exec.Command(install.Program(program), "--help").CombinedOutput()
		if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 2) {
			return "", &clusters.ComponentError{Component: program, Problem: fmt.Sprintf("cannot list its options: %v", err)}
		}
		return string(help), nil
	}))
	return read.(func() (string, error))()
}

// HasFlag reports whether a help text lists the flag.
func HasFlag(help, name string) bool {
	listed := regexp.MustCompile(`(?m)^ +(-\w, )?--?` + regexp.QuoteMeta(name) + `(\s|\[|$)`)
	return listed.MatchString(help) && !strings.HasPrefix(name, "-")
}

// Flags are a topology's flags for the programs of one add-on.
type Flags struct {
	// Path is where the topology has them.
	Path   string
	Values map[string]string
	// Reserved matches the names of those that only Landfall may set.
	Reserved *regexp.Regexp
}

// Check refuses a flag that is reserved, or that none of the programs has. It fetches each
// program only if the ones before it leave a flag unknown.
func (f Flags) Check(fetch func(program string) (components.Install, error), programs ...string) error {
	unknown := slices.Sorted(maps.Keys(f.Values))
	if i := slices.IndexFunc(unknown, f.Reserved.MatchString); i >= 0 {
		return &clusters.SpecError{Message: fmt.Sprintf("%s: %q cannot be set, as Landfall depends on its own value", f.Path, unknown[i])}
	}
	for _, program := range programs {
		if len(unknown) == 0 {
			break
		}
		install, err := fetch(program)
		if err != nil {
			return err
		}
		help, err := Help(install, program)
		if err != nil {
			return err
		}
		unknown = slices.DeleteFunc(unknown, func(name string) bool { return HasFlag(help, name) })
	}
	if len(unknown) > 0 {
		return &clusters.SpecError{Message: fmt.Sprintf("%s: none of %s has a flag %q (write it without the dashes in front)",
			f.Path, strings.Join(programs, ", "), unknown[0])}
	}
	return nil
}

// Add appends to a command the flags that its program has, where they win over any before.
func (f Flags) Add(command *process.Command, install components.Install, program string) error {
	for _, name := range slices.Sorted(maps.Keys(f.Values)) {
		help, err := Help(install, program)
		if err != nil {
			return err
		}
		if HasFlag(help, name) {
			command.Args, command.Settings = append(command.Args, "--"+name+"="+f.Values[name]), append(command.Settings, name)
		}
	}
	return nil
}
