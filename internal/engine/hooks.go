package engine

import (
	"context"
	"errors"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/manifest"
)

// hasPodsToFinish reports whether the object is a hook that Helm waits for.
func hasPodsToFinish(object scenario.Object) bool {
	kind := object.GroupVersionKind().GroupKind().String()
	return manifest.Object(object).IsHook() && (kind == "Job.batch" || kind == "Pod")
}

// finishHooks ends each running Pod of a Helm hook with success, so that it gives up its room.
func (s standIn) finishHooks(ctx context.Context) (acted bool, err error) {
	jobs := map[types.UID]bool{}
	for _, object := range s.state.Workloads {
		if _, isJob := object.(*batchv1.Job); isJob && manifest.MarksHook(object.GetAnnotations()) {
			jobs[object.GetUID()] = true
		}
	}
	for _, pod := range s.state.Pods {
		owner := metav1.GetControllerOfNoCopy(pod)
		isHook := owner == nil && manifest.MarksHook(pod.Annotations) || owner != nil && jobs[owner.UID]
		if !isHook || !s.runs(pod) || !s.isFirst("finish", pod.UID) {
			continue
		}
		err = s.setStatus(ctx, pod, corev1.PodStatus{Phase: corev1.PodSucceeded})
		if err != nil {
			return acted, err
		}
		acted = true
	}
	return acted, nil
}

// finish waits for the hook that was just sent, and reports whether it is stuck. One that was refused
// is not: that has been said, and the rest of the release may have more to say.
func (p applier) finish(ctx context.Context, hook scenario.Object) (stuck bool, err error) {
	if p.lastRequest().Verdict != result.Admitted {
		return false, nil
	}
	states, err := p.engine.rest(ctx, clusters.SettleOptions{})
	if err != nil {
		return false, err
	}
	return p.isStuck(states, hook), nil
}

// isStuck looks in every cluster, since Karmada may have sent the hook on.
func (p applier) isStuck(states []clusters.State, hook scenario.Object) bool {
	is := func(kind, namespace, name string) bool {
		return kind == hook.GetKind() && namespace == p.namespaceOf(hook) && name == hook.GetName()
	}
	return hasPodsToFinish(hook) && slices.ContainsFunc(states, func(state clusters.State) bool {
		refused := slices.ContainsFunc(state.Workloads, func(object metav1.Object) bool {
			_, isJob := object.(*batchv1.Job)
			return isJob && is("Job", object.GetNamespace(), object.GetName()) && state.Refusals[object.GetUID()] != ""
		})
		return refused || slices.ContainsFunc(state.Pods, func(pod *corev1.Pod) bool {
			owner := metav1.GetControllerOfNoCopy(pod)
			own := is("Pod", pod.Namespace, pod.Name) || owner != nil && is(owner.Kind, pod.Namespace, owner.Name)
			return own && pod.Status.Phase != corev1.PodSucceeded
		})
	})
}

// tidy deletes the hooks that ask for that, unless one of them is stuck.
func (p applier) tidy(ctx context.Context, hooks []scenario.Object) error {
	going := slices.DeleteFunc(slices.Clone(hooks), func(hook scenario.Object) bool { return !manifest.Object(hook).GoesOnSuccess() })
	if len(going) == 0 {
		return nil
	}
	states, err := p.engine.rest(ctx, clusters.SettleOptions{})
	if err != nil || slices.ContainsFunc(hooks, func(hook scenario.Object) bool { return p.isStuck(states, hook) }) {
		return err
	}
	slices.Reverse(going)
	return inOrder(ctx, going, func(ctx context.Context, hook scenario.Object) error {
		_, err := p.remove(ctx, hook, true)
		return err
	})
}

// remove deletes an object if it exists. A quiet deletion is among the step's requests only if it is refused.
func (p applier) remove(ctx context.Context, object scenario.Object, quiet bool) (existed bool, err error) {
	target, stored, err := p.stored(ctx, object)
	if stored == nil || err != nil {
		return false, err
	}
	err = p.request(ctx, target, object.Source, func() api.Reply { return p.writer().Delete(ctx, target) })
	if err == nil && quiet && p.lastRequest().Verdict == result.Admitted {
		p.requests = p.requests[:len(p.requests)-1]
	}
	return true, err
}

func (p applier) stored(ctx context.Context, object scenario.Object) (api.Target, []byte, error) {
	kind, err := p.member.client.KindFor(ctx, object.GroupVersionKind())
	if errors.As(err, new(*api.UnknownKindError)) {
		return api.Target{}, nil, nil
	}
	if err != nil {
		return api.Target{}, nil, err
	}
	target := api.TargetOf(kind, p.namespaceOf(object), object.GetName())
	content, err := p.member.client.Get(ctx, target)
	return target, content, err
}
