package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/federation"
	"github.com/landfall/landfall/internal/engine/observe"
	"github.com/landfall/landfall/internal/redact"
	"github.com/landfall/landfall/internal/workload"
)

// mostExplained bounds the Pods that the scheduler is asked about for a step's failed checks.
const mostExplained = 50

// observe is the one place where an observation is made. The clusters are at rest, so what it asks
// of them describes the state that they settled in.
func (e *Engine) observe(ctx context.Context, step scenario.Step, checks []result.Check) (*result.Observation, error) {
	observation := &result.Observation{Requests: slices.Clone(e.latest.requests), Drain: e.latest.drained}
	needs, failed := e.options.needs(step), failedPods(checks)
	for i, m := range e.members {
		if drain := e.latest.drained; drain != nil && drain.Cluster == m.Name() {
			observation.Drain = observe.Drain(*drain, e.states[i])
		}
		var stoppedBefore int
		if e.latest.before != nil {
			stoppedBefore = len(e.latest.before[i].Stopped)
		}
		cluster := observe.Cluster(m.Name(), e.states[i], stoppedBefore)
		e.markUnplaced(m, e.states[i], &cluster)
		first := firstOfEach(len(cluster.Nodes))
		wanted := func(pod *result.Pod) bool {
			needed := e.options.Thorough || needs.RuledOut && pod.State == result.Pending
			return needed || failed(m.Name(), pod) || e.options.Causes && first(pod)
		}
		err := observe.RuledOut(ctx, m, e.states[i], &cluster, wanted)
		if err == nil {
			cluster.Objects, err = e.objects(ctx, m, step)
		}
		if err == nil && needs.Reports {
			cluster.Reports, err = policyReports(ctx, m)
		}
		if err != nil {
			return nil, err
		}
		observation.Clusters = append(observation.Clusters, cluster)
	}
	observe.Readiness(observation, e.states)
	hub := e.states[0].Federation
	if hub == nil {
		return observation, e.addMutations(ctx, observation)
	}
	federation.Annotate(observation, hub)
	var err error
	if observation.Propagations, err = e.propagations(ctx, step, hub); err != nil {
		return nil, err
	}
	return observation, e.addMutations(ctx, observation)
}

// failedPods picks the Pods that failed checks are about. Waiting Pods have a budget of their own,
// since they are the ones that need explaining.
func failedPods(checks []result.Check) func(cluster string, pod *result.Pod) bool {
	focus, asked := map[result.PodID]bool{}, map[result.PodState]int{}
	for _, check := range checks {
		for _, pod := range check.Focus.Pods {
			focus[pod] = focus[pod] || check.Failed()
		}
	}
	return func(cluster string, pod *result.Pod) bool {
		if !focus[result.PodID{Cluster: cluster, Namespace: pod.Namespace, Name: pod.Name}] {
			return false
		}
		asked[pod.State]++
		return asked[pod.State] <= mostExplained
	}
}

// firstOfEach picks, of each workload, one Pending Pod and one placed Pod for which some node was not eligible.
func firstOfEach(nodes int) func(*result.Pod) bool {
	type key struct {
		workload result.ObjectID
		state    result.PodState
	}
	seen := map[key]bool{}
	return func(pod *result.Pod) bool {
		k := key{workload.Of(pod), pod.State}
		if seen[k] || pod.State != result.Pending && (pod.Placement == nil || len(pod.Placement.Eligible) == nodes) {
			return false
		}
		seen[k] = true
		return true
	}
}

// objects reads those of one cluster that the step's object expectations name.
func (e *Engine) objects(ctx context.Context, m member, step scenario.Step) ([]result.Object, error) {
	var objects []result.Object
	for _, expectation := range step.Expect {
		named, ok := expectation.(*scenario.ExpectObject)
		if !ok || cmp.Or(named.Cluster, step.Cluster) != m.Name() {
			continue
		}
		_, target, err := e.resolve(ctx, m.Name(), named.Ref, step.Namespace)
		if err != nil {
			return nil, err
		}
		content, err := m.client.Get(ctx, target)
		if err != nil {
			return nil, err
		}
		if redact.IsSecret(target.ID) {
			e.secrets.Learn(content)
			e.secrets.Learn(named.Matches)
		}
		if content != nil && !slices.ContainsFunc(objects, func(object result.Object) bool { return object.ID == target.ID }) {
			schema, err := schemaOf(ctx, m, target.Kind)
			if err != nil {
				return nil, err
			}
			objects = append(objects, result.Object{ID: target.ID, Content: content, Schema: schema})
		}
	}
	return objects, nil
}
