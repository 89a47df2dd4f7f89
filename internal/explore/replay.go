package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/judge"
	"github.com/landfall/landfall/internal/writes"
)

// replay takes spare clusters through a session's events. The outcome has a step for each.
func (q *inquiry) replay(ctx context.Context, w *walk) (Outcome, error) {
	defer w.end()
	if q.memory.recall(w, q.latest) {
		return Outcome{}, nil
	}
	w.restart()
	e, err := q.Spare.Fresh(ctx)
	if err != nil {
		return Outcome{}, err
	}
	r := &replayer{walk: w, engine: e, memory: q.memory, standIns: map[types.UID]*corev1.Pod{}}
	if err := e.Steer(ctx, r); err != nil {
		return Outcome{}, err
	}
	var steps []result.Step
	for i, past := range q.events {
		w.step = i
		if i > q.latest {
			// A look may yet be replaced by another.
			r.memory = memory{}
		}
		taken, err := q.replayEvent(ctx, r, i, past)
		steps = append(steps, taken)
		// What the latest step did to get to a state is judged too, so only an earlier one can be left to another run.
		if err != nil || taken.Failed() || w.known && i < q.latest {
			return outcomeOf(steps, w), err
		}
	}
	return outcomeOf(steps, w), nil
}

func (q *inquiry) replayEvent(ctx context.Context, r *replayer, i int, past event) (result.Step, error) {
	in, err := r.take(ctx, past)
	if past.badInput && hasNoVerdict(err) {
		in, err = judge.Input{}, r.engine.CatchUp(ctx)
	}
	if err != nil {
		return result.Step{}, err
	}
	met := func(check result.Check) bool { return slices.Contains(past.refused, check.Subject) }
	refused := past.acts && in.Step != nil && len(slices.DeleteFunc(unasked(in), met)) > 0
	if !refused {
		r.memory[r.at] = nil
	}
	r.at = r.at.after("")
	switch {
	case i == len(q.events)-1:
		taken, err := Judge(ctx, r.engine, in)
		return q.trimmed(taken), err
	case refused && i < q.latest:
		in.Step.Expect = nil
		taken, err := Judge(ctx, r.engine, in)
		taken.Checks = slices.DeleteFunc(taken.Checks, met)
		return taken, err
	}
	return result.Step{}, nil
}

// replayer is one run on spare clusters.
type replayer struct {
	walk   *walk
	engine *engine.Engine
	memory memory
	at     place
	// standIns has the Pod that takes the place of each generated one that a write names, by its UID.
	standIns map[types.UID]*corev1.Pod
	marks    []clusters.Fact
}

// Choose implements [clusters.Chooser].
func (r *replayer) Choose(choice clusters.Choice) int {
	if len(choice.Options) == 1 && !choice.Partial {
		return 0
	}
	// Which Pods stand in is a part of the state that no layout shows.
	choice.Layout.Facts = slices.Concat(choice.Layout.Facts, r.marks)
	r.memory.note(r.at, choice)
	chosen := r.walk.Choose(choice)
	r.at = r.at.after(choice.Options[chosen].Name)
	return chosen
}

func (r *replayer) take(ctx context.Context, past event) (judge.Input, error) {
	switch {
	case past.acts:
		return r.engine.Step(ctx, past.step)
	case past.write == nil:
		return r.engine.Observe(ctx, past.step.Expect)
	}
	return judge.Input{}, r.engine.Outside(ctx, past.write.Cluster, func(ctx context.Context, cluster clusters.Cluster) error {
		standIn, err := r.standIn(cluster, past.write)
		if err != nil {
			return err
		}
		if err := cluster.Enforce(ctx); err != nil {
			return err
		}
		return past.write.Replay(ctx, cluster, standIn)
	})
}

// standIn names the Pod that takes the place of a write's generated one. Nothing says how the test
// picked its own, so each of the same controller and phase is an option.
func (r *replayer) standIn(cluster clusters.Cluster, write *writes.Write) (string, error) {
	named := write.Pod
	if named == nil {
		return "", nil
	}
	if known := r.standIns[named.UID]; known != nil {
		return known.Name, nil
	}
	candidates := slices.DeleteFunc(podsOf(cluster), func(pod *corev1.Pod) bool {
		return pod.Namespace != named.Namespace || pod.GenerateName != named.GenerateName || pod.Status.Phase != named.Status.Phase
	})
	for _, taken := range r.standIns {
		candidates = slices.DeleteFunc(candidates, func(pod *corev1.Pod) bool { return pod.UID == taken.UID })
	}
	if len(candidates) == 0 {
		return "", &writes.ReplayError{Write: write, Reason: "it names a generated Pod, and another outcome has none like it"}
	}
	slices.SortFunc(candidates, func(a, b *corev1.Pod) int { return strings.Compare(a.Spec.NodeName, b.Spec.NodeName) })
	candidates = slices.CompactFunc(candidates, func(a, b *corev1.Pod) bool { return a.Spec.NodeName == b.Spec.NodeName })
	choice := clusters.Choice{Layout: clusters.Layout{Coarse: true}, Describe: func(i int) string {
		return fmt.Sprintf("the client's write %s went to %s on %s, a Pod of the same controller",
			write, candidates[i].Name, cmp.Or(candidates[i].Spec.NodeName, "no node"))
	}}
	for _, pod := range candidates {
		choice.Options = append(choice.Options, clusters.Option{Name: "stand in on " + pod.Spec.NodeName})
	}
	chosen := candidates[r.Choose(choice)]
	r.standIns[named.UID] = chosen
	r.marks = append(r.marks, clusters.Fact{Cluster: cluster.Name(), Node: chosen.Spec.NodeName, What: "stands in for " + named.Name})
	return chosen.Name, nil
}
