package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/kubectl/pkg/drain"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/engine/api"
)

func (a *actor) drain(ctx context.Context, names []string) error {
	a.beginDrain(names)
	_, err := a.empty(ctx, names)
	return err
}

func (a *actor) beginDrain(names []string) {
	a.drained = &result.Drain{Cluster: a.member.Name(), Node: names[0]}
	if len(names) > 1 {
		a.drained.Nodes = names
	}
	a.drainedLabels = map[string]map[string]string{}
	for _, node := range a.member.nodes() {
		a.drainedLabels[node.Name] = node.Labels
	}
}

// empty is kubectl drain --force --ignore-daemonsets --delete-emptydir-data. Where kubectl retries
// on a timer, this settles between rounds, so a round that evicts nothing proves that none ever will.
// kubectl waits for no replacement between two nodes, so their Pods all go in one round.
func (a *actor) empty(ctx context.Context, names []string) (emptied bool, err error) {
	sent := len(a.requests)
	err = a.cordon(ctx, names)
	if err != nil || slices.ContainsFunc(a.requests[sent:], func(r result.Request) bool { return r.Verdict != result.Admitted }) {
		return false, err
	}
	_, err = a.engine.rest(ctx, clusters.SettleOptions{Turns: true})
	if err != nil {
		return false, err
	}
	pods, err := a.podsToEvict(ctx, names)
	if err != nil {
		return false, err
	}
	outcome, earlier := a.drained, len(a.drained.Blocked)
	for {
		outcome.Blocked = outcome.Blocked[:earlier]
		remaining, evicted, err := a.evict(ctx, pods, outcome)
		if err != nil || len(remaining) == 0 {
			return err == nil, err
		}
		if !evicted {
			outcome.Node = cmp.Or(outcome.Blocked[0].Node, outcome.Node)
			return false, nil
		}
		_, err = a.engine.rest(ctx, clusters.SettleOptions{Turns: true})
		if err != nil {
			return false, err
		}
		pods = remaining
	}
}

func (a *actor) podsToEvict(ctx context.Context, names []string) (pods []*corev1.Pod, err error) {
	helper := drain.Helper{
		Ctx: ctx, Client: a.member.client.Typed, Out: io.Discard, ErrOut: io.Discard,
		Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true,
	}
	for _, name := range names {
		list, problems := helper.GetPodsForDeletion(name)
		if len(problems) > 0 {
			return nil, errors.Join(problems...)
		}
		for _, pod := range list.Pods() {
			pods = append(pods, &pod)
		}
	}
	return pods, nil
}

// evict tries Pods once, and returns those that a budget or a policy kept, and those that are to go later.
func (a *actor) evict(ctx context.Context, pods []*corev1.Pod, outcome *result.Drain) (remaining []*corev1.Pod, evicted bool, err error) {
	kind, err := a.member.client.KindSpelt(ctx, "pod")
	if err != nil {
		return nil, false, err
	}
	pods, together := a.member.EvictionOrder(pods)
	for i, pod := range pods {
		if i >= together && evicted {
			return append(remaining, pods[i:]...), true, nil
		}
		switch reply := a.writer().Evict(ctx, pod.Namespace, pod.Name); {
		case reply.Err == nil || apierrors.IsNotFound(reply.Err):
			evicted = true
		default:
			remaining = append(remaining, pod)
			outcome.Block(pod.Namespace, pod.Name, pod.Spec.NodeName, withCauses(reply.Err))
			if apierrors.IsTooManyRequests(reply.Err) || strings.Contains(reply.Err.Error(), "more than one PodDisruptionBudget") {
				continue
			}
			if err := a.request(ctx, api.TargetOf(kind, pod.Namespace, pod.Name), a.step.Source, func() api.Reply { return reply }); err != nil {
				return nil, false, err
			}
		}
	}
	return remaining, evicted, nil
}

// withCauses adds the part of a refusal that names the budget.
func withCauses(err error) string {
	message := err.Error()
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && refusal.ErrStatus.Details != nil {
		for _, cause := range refusal.ErrStatus.Details.Causes {
			message += " " + cause.Message
		}
	}
	return message
}
