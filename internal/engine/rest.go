package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/workload"
)

// rest settles the clusters. It then does the work of what would run in a real one and does not run
// here, and settles again, until none is left.
func (e *Engine) rest(ctx context.Context, options clusters.SettleOptions) ([]clusters.State, error) {
	// Between the turns of Pods, only their readiness can be waiting for this.
	if options.Turns && !e.topology.Assumes(clusters.AssumeReadinessGates) {
		return e.fleet.Settle(ctx, options)
	}
	options.Turns = false
	// tried keeps a write that is refused, or undone, from being sent for ever.
	tried := map[string]bool{}
	clear(e.unscaled)
	for {
		states, err := e.fleet.Settle(ctx, options)
		if err != nil {
			return nil, err
		}
		busy := false
		for i, m := range e.members {
			if e.isHub(m) {
				continue
			}
			acted, err := standIn{engine: e, member: m, state: states[i], tried: tried}.act(ctx)
			if err != nil {
				return nil, err
			}
			busy = busy || acted
		}
		if !busy {
			return states, nil
		}
	}
}

// standIn acts on one settled cluster.
type standIn struct {
	engine *Engine
	member member
	state  clusters.State
	tried  map[string]bool
}

// act does one sort of work, since that may change what the others find.
func (s standIn) act(ctx context.Context) (bool, error) {
	provide := func(ctx context.Context) (bool, error) { return s.engine.provideForPods(ctx, s.member, s.state) }
	for _, work := range []func(context.Context) (bool, error){provide, s.finishHooks, s.setReadinessGates, s.autoscale} {
		acted, err := work(ctx)
		if acted || err != nil {
			return acted, err
		}
	}
	return false, nil
}

// isFirst reports whether this is the first try at some work on an object.
func (s standIn) isFirst(work string, object types.UID) bool {
	key := work + " " + string(object)
	first := !s.tried[key]
	s.tried[key] = true
	return first
}

func (s standIn) runs(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil && s.state.NotStarted[pod.UID] == ""
}

var pods = api.Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Pod"), Resource: "pods", Namespaced: true}

func (s standIn) setStatus(ctx context.Context, pod *corev1.Pod, status corev1.PodStatus) error {
	patch, err := json.Marshal(map[string]corev1.PodStatus{"status": status})
	if err != nil {
		return err
	}
	target := api.TargetOf(pods, pod.Namespace, pod.Name)
	reply := api.Writer{Client: s.member.client, Subresource: "status"}.Patch(ctx, target, patch)
	if reply.Err != nil && !apierrors.IsNotFound(reply.Err) {
		return fmt.Errorf("setting the status of %s: %w", target.ID, reply.Err)
	}
	return nil
}

// setReadinessGates leaves alone a condition that a step has set.
func (s standIn) setReadinessGates(ctx context.Context) (acted bool, err error) {
	if !s.engine.topology.Assumes(clusters.AssumeReadinessGates) {
		return false, nil
	}
	for _, pod := range s.state.Pods {
		var status corev1.PodStatus
		for _, gate := range pod.Spec.ReadinessGates {
			if !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == gate.ConditionType }) {
				status.Conditions = append(status.Conditions, corev1.PodCondition{Type: gate.ConditionType, Status: corev1.ConditionTrue})
			}
		}
		if len(status.Conditions) == 0 || !s.runs(pod) || !s.isFirst("gates", pod.UID) {
			continue
		}
		err = s.setStatus(ctx, pod, status)
		if err != nil {
			return acted, err
		}
		acted = true
		s.engine.assumed.note(clusters.AssumeReadinessGates, s.workloadOf(pod))
	}
	return acted, nil
}

func (s standIn) workloadOf(pod *corev1.Pod) result.ObjectID {
	id := result.ObjectID{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return id
	}
	above, owned := s.state.Controllers[owner.UID]
	if owned {
		owner = &above
	}
	kind, _ := workload.KindNamed(owner.Kind)
	id.Group, id.Kind, id.Name = kind.Group, owner.Kind, owner.Name
	return id
}
