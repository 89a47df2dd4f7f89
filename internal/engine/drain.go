package engine

import (
	"context"
	"errors"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/kubectl/pkg/drain"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/api"
)

// drain is kubectl drain --force --ignore-daemonsets --delete-emptydir-data. Where kubectl retries
// on a timer, this settles between rounds, so a round that evicts nothing proves that none ever will.
func (a *actor) drain(ctx context.Context, ref scenario.Ref) error {
	if err := a.cordon(ctx, ref, true); err != nil || a.requests[0].Verdict != result.Admitted {
		return err
	}
	helper := drain.Helper{
		Ctx: ctx, Client: a.member.client.Typed, Out: io.Discard, ErrOut: io.Discard,
		Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true,
	}
	if _, err := a.engine.rest(ctx, clusters.SettleOptions{Turns: true}); err != nil {
		return err
	}
	list, problems := helper.GetPodsForDeletion(ref.Name)
	if err := errors.Join(problems...); err != nil {
		return err
	}
	outcome := &result.Drain{Cluster: a.member.Name(), Node: ref.Name}
	a.drained = outcome
	var pods []*corev1.Pod
	for _, pod := range list.Pods() {
		pods = append(pods, &pod)
	}
	for {
		outcome.Blocked = nil
		remaining, evicted, err := a.evict(ctx, a.member.EvictionOrder(pods), outcome)
		if err != nil || len(remaining) == 0 || !evicted {
			return err
		}
		if _, err := a.engine.rest(ctx, clusters.SettleOptions{Turns: true}); err != nil {
			return err
		}
		pods = remaining
	}
}

// evict tries each Pod once, and returns those that a budget kept.
func (a *actor) evict(ctx context.Context, pods []*corev1.Pod, outcome *result.Drain) (remaining []*corev1.Pod, evicted bool, err error) {
	kind, err := a.member.client.KindSpelt(ctx, "pod")
	if err != nil {
		return nil, false, err
	}
	for _, pod := range pods {
		switch reply := a.writer().Evict(ctx, pod.Namespace, pod.Name); {
		case reply.Err == nil || apierrors.IsNotFound(reply.Err):
			evicted = true
		case apierrors.IsTooManyRequests(reply.Err) || strings.Contains(reply.Err.Error(), "more than one PodDisruptionBudget"):
			remaining = append(remaining, pod)
			outcome.Blocked = append(outcome.Blocked, result.BlockedEviction{
				Pod: result.PodID{Cluster: a.member.Name(), Namespace: pod.Namespace, Name: pod.Name}, Message: withCauses(reply.Err),
			})
		default:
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
