package harness

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/engine/observe"
	"github.com/landfall/landfall/internal/judge"
	"github.com/landfall/landfall/internal/redact"
)

// mostExplained bounds the Pods that the scheduler is asked about for one failed check.
const mostExplained = 50

// resolve reports a kind that the cluster does not have as bad input.
func (e *Environment) resolve(ctx context.Context, cluster string, ref scenario.Ref, namespace string) (member, api.Target, error) {
	m, err := e.member(cluster)
	if err != nil {
		return m, api.Target{}, err
	}
	target, err := m.client.Resolve(ctx, ref, namespace)
	if unknown, ok := errors.AsType[*api.UnknownKindError](err); ok {
		err = &InputError{Source: ref.Source, Message: unknown.Error()}
	}
	return m, target, err
}

// gather adds to the latest observation what only some expectations need. The clusters are at
// rest, so it describes the same state.
func (e *Environment) gather(ctx context.Context, step scenario.Step) error {
	for _, expectation := range step.Expect {
		if object, ok := expectation.(*scenario.ExpectObject); ok {
			if err := e.gatherObject(ctx, cmp.Or(object.Cluster, step.Cluster), object, step.Namespace); err != nil {
				return err
			}
		}
	}
	if err := e.gatherPropagations(ctx, step); err != nil {
		return err
	}
	if err := e.gatherReports(ctx, step); err != nil {
		return err
	}
	pending := judge.Needs(step).RuledOut
	if !pending && !e.options.Thorough {
		return nil
	}
	return e.gatherRuledOut(ctx, func(_ string, pod *result.Pod) bool { return e.options.Thorough || pod.State == result.Pending })
}

func (e *Environment) gatherObject(ctx context.Context, cluster string, expectation *scenario.ExpectObject, namespace string) error {
	m, target, err := e.resolve(ctx, cluster, expectation.Ref, namespace)
	if err != nil {
		return err
	}
	content, err := m.client.Get(ctx, target)
	if redact.IsSecret(target.ID) {
		e.secrets.Learn(content)
		e.secrets.Learn(expectation.Matches)
	}
	observed := e.last.observation.Cluster(cluster)
	if content != nil && !slices.ContainsFunc(observed.Objects, func(object result.Object) bool { return object.ID == target.ID }) {
		observed.Objects = append(observed.Objects, result.Object{ID: target.ID, Content: content})
	}
	return err
}

func (e *Environment) gatherRuledOut(ctx context.Context, wanted func(cluster string, pod *result.Pod) bool) error {
	for i, m := range e.members {
		err := observe.RuledOut(ctx, m, e.last.states[i], &e.last.observation.Clusters[i], func(pod *result.Pod) bool { return wanted(m.Name(), pod) })
		if err != nil {
			return err
		}
	}
	return nil
}

// explain finds out why each node was ruled out, for the Pods that failed checks are about.
func (e *Environment) explain(ctx context.Context, checks []result.Check) error {
	focus := map[result.PodID]bool{}
	for _, check := range checks {
		if check.Failed() {
			for _, pod := range check.Focus.Pods {
				focus[pod] = true
			}
		}
	}
	if len(focus) == 0 {
		return nil
	}
	// Waiting Pods have a budget of their own, since they are the ones that need explaining.
	asked := map[result.PodState]int{}
	return e.gatherRuledOut(ctx, func(cluster string, pod *result.Pod) bool {
		if !focus[result.PodID{Cluster: cluster, Namespace: pod.Namespace, Name: pod.Name}] {
			return false
		}
		asked[pod.State]++
		return asked[pod.State] <= mostExplained
	})
}
