package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/redact"
	"github.com/landfall/landfall/internal/workload"
)

func (a *actor) delete(ctx context.Context, ref scenario.Ref) error {
	return a.change(ctx, ref, func(target api.Target, _ []byte) api.Reply {
		reply := a.writer().Delete(ctx, target)
		if reply.Err != nil || target.ID.Group != "" || target.ID.Kind != "Node" {
			return reply
		}
		// Unless a finalizer holds the node, its Pods go with it, as they do for removeNodes.
		var left []byte
		if left, reply.Err = a.member.client.Get(ctx, target); left == nil && reply.Err == nil {
			reply.Err = a.member.RemoveNodes(ctx, []string{target.ID.Name})
		}
		return reply
	})
}

func (a *actor) scale(ctx context.Context, change scenario.ScaleTarget) error {
	if change.Bound != "" {
		return a.scaleToBound(ctx, change)
	}
	return a.change(ctx, change.Ref, func(target api.Target, _ []byte) api.Reply { return a.writer().Scale(ctx, target, change.Replicas) })
}

func (a *actor) patch(ctx context.Context, change scenario.PatchTarget) error {
	return a.change(ctx, change.Ref, func(target api.Target, _ []byte) api.Reply {
		if redact.IsSecret(target.ID) {
			a.engine.secrets.Learn(change.Patch)
		}
		writer := a.writer()
		writer.Subresource = change.Subresource
		return writer.Patch(ctx, target, change.Patch)
	})
}

// merge patches an object. An error in making the patch refuses the request, as kubectl would.
func (a *actor) merge(ctx context.Context, ref scenario.Ref, build func(target api.Target, stored []byte) ([]byte, error)) error {
	return a.change(ctx, ref, func(target api.Target, stored []byte) api.Reply {
		patch, err := build(target, stored)
		if err != nil {
			return api.Reply{Operation: api.Update, Err: apierrors.NewBadRequest(err.Error())}
		}
		return a.writer().Patch(ctx, target, patch)
	})
}

func (a *actor) label(ctx context.Context, change scenario.LabelTarget) error {
	return a.mergeEach(ctx, change.Ref, func(target api.Target, stored []byte) ([]byte, error) {
		var object metav1.PartialObjectMetadata
		if err := json.Unmarshal(stored, &object); err != nil {
			return nil, err
		}
		labels := map[string]*string{}
		for _, key := range change.Remove {
			if _, ok := object.Labels[key]; !ok {
				return nil, fmt.Errorf("%s has no label %s to remove", target.ID, key)
			}
			labels[key] = nil
		}
		for key, value := range change.Set {
			labels[key] = &value
		}
		encoded, err := json.Marshal(labels)
		return fmt.Appendf(nil, `{"metadata":{"labels":%s}}`, encoded), err
	})
}

// taint works on nodes and on Karmada's Clusters, which keep their taints in the same field.
func (a *actor) taint(ctx context.Context, change scenario.TaintTarget) error {
	return a.mergeEach(ctx, change.Ref, func(target api.Target, stored []byte) ([]byte, error) {
		var object struct {
			Spec struct{ Taints []corev1.Taint }
		}
		if err := json.Unmarshal(stored, &object); err != nil {
			return nil, err
		}
		taints := object.Spec.Taints
		for i, taint := range slices.Concat(change.Remove, change.Add) {
			had := len(taints)
			taints = slices.DeleteFunc(taints, func(old corev1.Taint) bool {
				return old.Key == taint.Key && (taint.Effect == "" || old.Effect == taint.Effect)
			})
			if i < len(change.Remove) && len(taints) == had {
				return nil, fmt.Errorf("%s has no taint %s to remove", target.ID, taint.ToString())
			}
		}
		encoded, err := json.Marshal(append(taints, change.Add...))
		return fmt.Appendf(nil, `{"spec":{"taints":%s}}`, encoded), err
	})
}

// started is when this program did.
var started = time.Now()

// restart sets kubectl's annotation. Its time differs for each restart of a scenario, and is the same
// in every replay, since the names of ReplicaSets come from it.
func (a *actor) restart(ctx context.Context, ref scenario.Ref) error {
	return a.merge(ctx, ref, func(target api.Target, stored []byte) ([]byte, error) {
		var object struct{ Spec struct{ Paused bool } }
		if json.Unmarshal(stored, &object) != nil || object.Spec.Paused {
			return nil, fmt.Errorf("%s is paused, so it cannot be restarted", target.ID)
		}
		kind, _ := workload.KindNamed(target.ID.Kind)
		if !kind.Rollouts {
			return nil, fmt.Errorf("a %s cannot be restarted", target.ID.Kind)
		}
		const patch = `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":%q}}}}}`
		a.engine.restarts++
		return fmt.Appendf(nil, patch, started.Add(time.Duration(a.engine.restarts)).Format(time.RFC3339Nano)), nil
	})
}
