package importer

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/record"
	"github.com/landfall/landfall/internal/run"
)

// Replay runs the import on clusters of Landfall's own. It leaves out what they refuse, notes the
// workloads that fare differently there, and records what holds in every outcome as the baseline's
// expectations. If it fails, the import can still be written.
func (im *Import) Replay(ctx context.Context, options engine.Options) (err error) {
	options.Thorough = true
	runner, err := run.NewRunner(options)
	if err != nil {
		return err
	}
	err = im.record(ctx, runner)
	if err != nil {
		im.expectations = nil
		im.gap("the baseline expects no placement, because its trial run failed")
	}
	return cmp.Or(err, runner.Close())
}

func (im *Import) record(ctx context.Context, runner *run.Runner) error {
	s, trial, err := im.try(ctx, runner)
	// Without what was refused, the steps may be others.
	if err == nil && im.dropRefused(trial.Steps) {
		s, trial, err = im.try(ctx, runner)
	}
	_, placed := im.steps()
	if err != nil || placed < 0 {
		return err
	}
	if len(im.topology.Members) == 0 {
		im.noteStrays(&trial.Steps[placed].Observation.Clusters[0])
	}
	var notes []result.Note
	updater := record.Updater{Runner: runner}
	_, err = updater.Refine(ctx, trial, func(evidence record.Evidence) (*scenario.Scenario, error) {
		im.expectations, notes = record.State(s, placed, evidence)
		return im.load()
	})
	for _, note := range notes {
		im.gap("%s", note.Message)
	}
	return err
}

func (im *Import) try(ctx context.Context, runner *run.Runner) (*scenario.Scenario, result.Scenario, error) {
	s, err := im.load()
	if err != nil {
		return nil, result.Scenario{}, err
	}
	ran, err := runner.Run(ctx, []*scenario.Scenario{s}, run.Options{Every: true, PastFailures: true})
	if err != nil {
		return nil, result.Scenario{}, err
	}
	trial := ran.Scenarios[0]
	if trial.Problem != nil {
		return nil, trial, errors.New(trial.Problem.Message)
	}
	return s, trial, nil
}

// load reads the baseline from the very files that would be written.
func (im *Import) load() (*scenario.Scenario, error) {
	folder, err := os.MkdirTemp("", "landfall-import-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := im.Write(folder); err != nil {
		return nil, err
	}
	scenarios, err := scenario.Load([]string{filepath.Join(folder, ScenarioFile)}, scenario.Options{})
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), folder+string(filepath.Separator), ""))
	}
	return scenarios[0], nil
}

// dropRefused reports whether the trial run refused anything.
func (im *Import) dropRefused(steps []result.Step) bool {
	refused := map[result.ObjectID]bool{}
	for _, step := range steps {
		for _, request := range step.Observation.Requests {
			if request.Verdict != result.Admitted {
				refused[request.Object] = true
				im.gap("%s is left out, because the trial run refused it: %s", request.Object, strings.Join(strings.Fields(request.Message), " "))
			}
		}
	}
	isRefused := func(object *unstructured.Unstructured) bool { return refused[idOf(object)] }
	// A namespace that is refused among the policies only loses its Pod Security labels.
	im.setup = slices.DeleteFunc(im.setup, func(object *unstructured.Unstructured) bool {
		return object.GetKind() != "Namespace" && isRefused(object)
	})
	im.policies, im.autoscalers = slices.DeleteFunc(im.policies, isRefused), slices.DeleteFunc(im.autoscalers, isRefused)
	im.workloads = slices.DeleteFunc(im.workloads, func(w *liveWorkload) bool { return isRefused(w.object) })
	return len(refused) > 0
}
