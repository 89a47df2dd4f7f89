// Package watch reruns the scenarios that a change of files affects.
//
// An event only prompts it to read everything again. What runs is decided by comparing the
// scenarios with those that ran last, so a file that was caught half written is put right by the
// event of its next write.
package watch

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/run"
)

// recheck is how often input that cannot be read is tried again: what it lacks may be in a folder
// that nothing readable names.
const recheck = time.Second

// Session says what to watch, and who hears of it.
type Session struct {
	// Paths are the files and folders in which Load looks for scenarios.
	Paths []string
	Load  func() ([]*scenario.Scenario, error)
	// Run runs one batch, and must pass skip on as [run.Options.Skip]. Scenarios that have
	// started are left to finish, as stopping one costs its clusters.
	Run func(ctx context.Context, batch []*scenario.Scenario, skip func(*scenario.Scenario) bool) (*result.Run, error)
	// Broken hears why nothing can run.
	Broken func(error)
	// Idle hears the latest result of every scenario, once all are of the files as they stand.
	Idle func(*result.Run)
}

// verdict is a scenario as it last ran, and its executions.
type verdict struct {
	scenario *scenario.Scenario
	outcomes []result.Scenario
}

type loop struct {
	Session
	files    *files
	verdicts map[string]verdict
	// problem is the last error that was told, and untold is set when Idle has news.
	problem string
	untold  bool
	// since is when the present round of runs began.
	since time.Time
}

// Watch runs every scenario, and then those that changes affect, until the context ends. It fails
// only if the files cannot be watched.
func Watch(ctx context.Context, session Session) error {
	files, err := watchFiles()
	if err != nil {
		return err
	}
	defer files.close()
	l := &loop{Session: session, files: files, verdicts: map[string]verdict{}}
	for ctx.Err() == nil {
		if err := l.round(ctx); err != nil {
			return err
		}
		var again <-chan time.Time
		if l.problem != "" {
			again = time.After(recheck)
		}
		files.await(ctx, again)
	}
	return nil
}

func (l *loop) round(ctx context.Context) error {
	if !l.untold {
		l.since = time.Now()
	}
	saved := l.files.take()
	for name, last := range l.verdicts {
		if slices.ContainsFunc(last.scenario.Files, func(file string) bool { return saved[file] }) {
			delete(l.verdicts, name)
			l.untold = true
		}
	}
	var scenarios []*scenario.Scenario
	var unreadable error
	// A file that changed before its folder was watched gave no event, so read again after adding one.
	for added := true; added; {
		scenarios, unreadable = l.Load()
		var err error
		if added, err = l.files.cover(l.Paths, scenarios, unreadable); err != nil {
			return err
		}
	}
	if unreadable == nil {
		unreadable = l.runDue(ctx, scenarios)
	}
	switch {
	case ctx.Err() != nil || l.files.changed():
	case unreadable != nil:
		if unreadable.Error() != l.problem || len(saved) > 0 {
			l.Broken(unreadable)
		}
		l.problem, l.untold = unreadable.Error(), false
	case l.untold || l.problem != "":
		l.problem, l.untold = "", false
		l.Idle(l.standing(scenarios))
	}
	return nil
}

func (l *loop) runDue(ctx context.Context, scenarios []*scenario.Scenario) error {
	current := make(map[string]verdict, len(scenarios))
	var due []*scenario.Scenario
	for _, s := range scenarios {
		if last := l.verdicts[s.Name]; reflect.DeepEqual(last.scenario, s) {
			current[s.Name] = last
		} else {
			due = append(due, s)
		}
	}
	l.untold = l.untold || len(due) > 0 || len(current) != len(l.verdicts)
	if l.verdicts = current; len(due) == 0 {
		return nil
	}
	var skipped sync.Map
	run, err := l.Run(ctx, due, func(s *scenario.Scenario) bool {
		outdated := l.files.changed()
		if outdated {
			skipped.Store(s.Name, true)
		}
		return outdated
	})
	if err != nil {
		return err
	}
	repeat := len(run.Scenarios) / len(due)
	for i, s := range due {
		if _, passedOver := skipped.Load(s.Name); !passedOver {
			l.verdicts[s.Name] = verdict{s, run.Scenarios[i*repeat : (i+1)*repeat]}
		}
	}
	return nil
}

func (l *loop) standing(scenarios []*scenario.Scenario) *result.Run {
	run := &result.Run{
		Format: result.FormatVersion, Landfall: run.Version(), Started: l.since.UTC(), Duration: time.Since(l.since), Scenarios: []result.Scenario{},
	}
	for _, s := range scenarios {
		run.Scenarios = append(run.Scenarios, l.verdicts[s.Name].outcomes...)
	}
	return run
}
