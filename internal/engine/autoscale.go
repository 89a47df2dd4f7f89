package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/api"
)

var (
	autoscalers = schema.GroupResource{Group: "autoscaling", Resource: "horizontalpodautoscalers"}
	// autoscalerUser is the controller's account, which policies match on.
	autoscalerUser = &scenario.User{
		Name:   "system:serviceaccount:kube-system:horizontal-pod-autoscaler",
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:kube-system"},
	}
)

// autoscale does what the controller does where there are no metrics: it brings each target within
// its range, and leaves one with no replicas alone.
func (s standIn) autoscale(ctx context.Context) (acted bool, err error) {
	scaler := actor{engine: s.engine, member: s.member, taken: &taken{step: scenario.Step{As: autoscalerUser}}}
	for _, object := range s.member.Objects(autoscalers) {
		autoscaler, ok := object.(*autoscalingv2.HorizontalPodAutoscaler)
		if !ok {
			return false, fmt.Errorf("the autoscaler %s is stored as a %T", object.GetName(), object)
		}
		target, replicas, err := scaleOf(ctx, s.member, autoscaler)
		if err != nil {
			return false, err
		}
		wanted := min(max(replicas, int(ptr.Deref(autoscaler.Spec.MinReplicas, 1))), int(autoscaler.Spec.MaxReplicas))
		if replicas == 0 || wanted == replicas || !s.isFirst("scale", autoscaler.UID) {
			continue
		}
		err = scaler.step.CheckReplicas(target.ID.Name, int64(wanted))
		if err != nil {
			return false, &InputError{Message: "hpa/" + autoscaler.Name + ": " + err.Error()}
		}
		err = scaler.request(ctx, target, result.Position{}, func() api.Reply { return scaler.writer().Scale(ctx, target, wanted) })
		if err != nil {
			return false, err
		}
		if scaler.lastRequest().Verdict != result.Admitted {
			const refusal = "hpa/%s cannot scale it to %d: %s"
			s.engine.unscaled[located{s.member.Name(), target.ID}] = fmt.Sprintf(refusal, autoscaler.Name, wanted, scaler.lastRequest().Message)
		}
		acted = true
	}
	return acted, nil
}

// scaleOf finds an autoscaler's target. It has no replicas if it does not exist, or cannot be scaled.
func scaleOf(ctx context.Context, m member, autoscaler *autoscalingv2.HorizontalPodAutoscaler) (api.Target, int, error) {
	ref := autoscaler.Spec.ScaleTargetRef
	kind, err := m.client.KindFor(ctx, schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	if err != nil && !errors.As(err, new(*api.UnknownKindError)) {
		return api.Target{}, 0, err
	}
	target := api.TargetOf(kind, autoscaler.Namespace, ref.Name)
	replicas, err := m.client.Replicas(ctx, target)
	return target, replicas, err
}

// scaleToBound takes the target of an autoscaler to one end of its range.
func (a *actor) scaleToBound(ctx context.Context, change scenario.ScaleTarget) error {
	source := cmp.Or(change.Ref.Source, a.step.Source)
	_, own, err := a.engine.resolve(ctx, a.member.Name(), change.Ref, a.step.Namespace)
	if err != nil {
		return err
	}
	stored, err := a.member.client.Get(ctx, own)
	if err != nil {
		return err
	}
	var autoscaler autoscalingv2.HorizontalPodAutoscaler
	if json.Unmarshal(stored, &autoscaler) != nil {
		return &InputError{Source: source, Message: fmt.Sprintf("%s does not exist at this step", own.ID)}
	}
	replicas := ptr.Deref(autoscaler.Spec.MinReplicas, 1)
	if change.Bound == scenario.MaxReplicasBound {
		replicas = autoscaler.Spec.MaxReplicas
	}
	target := autoscaler.Spec.ScaleTargetRef
	err = a.step.CheckReplicas(target.Name, int64(replicas))
	if err != nil {
		return &InputError{Source: source, Message: err.Error()}
	}
	kind := schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).GroupKind()
	ref := scenario.Ref{Namespace: own.ID.Namespace, Kind: kind.String(), Name: target.Name, Source: source}
	err = a.scale(ctx, scenario.ScaleTarget{Ref: ref, Replicas: int(replicas)})
	// No autoscaler waits for another's Pods.
	a.placing = false
	return err
}
