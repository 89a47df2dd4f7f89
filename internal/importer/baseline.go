package importer

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/run"
)

// Replay runs the import once on clusters of Landfall's own. It leaves out what they refuse,
// notes the workloads that fare differently there, and records the outcomes that no tie-break
// could change as the baseline's expectations. If it fails, the import can still be written.
func (im *Import) Replay(ctx context.Context, options engine.Options) error {
	outcome, err := im.run(ctx, options)
	if err != nil {
		im.gap("the baseline expects no placement, because its trial run failed")
		return err
	}
	var placed *result.Observation
	refused := map[result.ObjectID]bool{}
	for i, step := range im.steps() {
		seen := outcome.Steps[i].Observation
		if len(step.Apply) > 0 && step.Apply[0].Path == workloadsFile {
			placed = seen
		}
		for _, request := range seen.Requests {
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
	switch {
	case placed == nil:
	case len(im.topology.Members) > 0:
		im.recordPropagations(placed)
	default:
		im.recordPlacements(&placed.Clusters[0])
	}
	return nil
}

func (im *Import) run(ctx context.Context, options engine.Options) (_ *result.Scenario, err error) {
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
	options.Thorough = true
	runner, err := run.NewRunner(options)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, runner.Close()) }()
	run, err := runner.Run(ctx, scenarios, run.Options{PastFailures: true})
	if err != nil {
		return nil, err
	}
	if problem := run.Scenarios[0].Problem; problem != nil {
		return nil, errors.New(problem.Message)
	}
	return &run.Scenarios[0], nil
}

// recordPropagations names the members only where no choice is made among them. A division may
// follow a tie-break, or the room that one left.
func (im *Import) recordPropagations(seen *result.Observation) {
	chooses := map[result.ObjectID]bool{}
	for _, object := range im.setup {
		placement, _, _ := unstructured.NestedMap(object.Object, "spec", "placement")
		strategy, _, _ := unstructured.NestedString(placement, "replicaScheduling", "replicaSchedulingType")
		chooses[idOf(object)] = strategy == "Divided" || placement["spreadConstraints"] != nil || placement["clusterAffinities"] != nil
	}
	imported := map[result.ObjectID]bool{}
	for _, w := range im.workloads {
		imported[idOf(w.object)] = true
	}
	for _, p := range seen.Propagations {
		if !imported[p.Object] || p.Policy == nil {
			continue
		}
		e := &scenario.ExpectPropagation{Ref: refTo(p.Object), Policy: strings.ToLower(p.Policy.Kind) + "/" + p.Policy.Name}
		if !chooses[*p.Policy] && len(p.Alternatives) == 0 {
			e.Clusters = []string{}
			for _, held := range p.Copies {
				e.Clusters = append(e.Clusters, held.Cluster)
			}
		}
		im.expectations = append(im.expectations, e)
	}
}

func (im *Import) recordPlacements(seen *result.Cluster) {
	field := newField(im.workloads, seen)
	unrecorded := 0
	for _, t := range field.workloads {
		if (t.live.pending > 0) != (t.pending > 0) || t.live.running > 0 && t.running == 0 {
			im.gap("%s has %d running and %d Pending Pods in the cluster, but had %d and %d in the trial run",
				t.id, t.live.running, t.live.pending, t.running, t.pending)
		}
		if e, certain := field.certainties(t); certain {
			im.expectations = append(im.expectations, e)
		} else if len(t.pods) > 0 {
			unrecorded++
		}
	}
	if unrecorded > 0 {
		im.gap("workloads with no expectation, as how they fare may depend on where other Pods land: %d; diff compares them all the same", unrecorded)
	}
}

func between(least, most int) *scenario.Count { return &scenario.Count{Min: &least, Max: &most} }

func refTo(id result.ObjectID) scenario.Ref {
	if id.Namespace == metav1.NamespaceDefault {
		id.Namespace = ""
	}
	return scenario.Ref{Namespace: id.Namespace, Kind: strings.ToLower(id.Kind), Name: id.Name}
}
