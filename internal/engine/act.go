package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/admission"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/redact"
	"github.com/landfall/landfall/internal/workload"
)

// actor takes one step's action, and records its requests.
type actor struct {
	engine *Engine
	member member
	*taken
	// placing is set if the last request was about a workload, whose Pods come before the next request.
	placing bool
}

func (a *actor) writer() api.Writer { return api.Writer{Client: a.member.client, As: a.step.As} }

func (a *actor) act(ctx context.Context) error {
	switch action := a.step.Action.(type) {
	case nil:
		return nil
	case scenario.Apply:
		return a.applyAll(ctx, action.Objects)
	case scenario.Delete:
		return inOrder(ctx, action.Targets, a.delete)
	case scenario.Scale:
		return inOrder(ctx, action.Targets, a.scale)
	case scenario.Patch:
		return inOrder(ctx, action.Targets, a.patch)
	case scenario.Label:
		return inOrder(ctx, action.Targets, a.label)
	case scenario.Taint:
		return inOrder(ctx, action.Targets, a.taint)
	case scenario.Restart:
		return a.restart(ctx, action.Ref)
	case scenario.Cordon:
		return a.onNodes(ctx, action.Nodes, a.cordon)
	case scenario.Uncordon:
		return a.onNodes(ctx, action.Nodes, a.uncordon)
	case scenario.Drain:
		return a.onNodes(ctx, action.Nodes, a.drain)
	case scenario.AddNodes:
		nodes, err := clusters.ExpandNodes(action.Nodes)
		if err != nil {
			return &InputError{Source: a.step.Source, Message: err.Error()}
		}
		return a.member.AddNodes(ctx, nodes)
	case scenario.RemoveNodes:
		return a.onNodes(ctx, action.Nodes, a.member.RemoveNodes)
	case scenario.FailNodes:
		return a.onNodes(ctx, action.Nodes, a.member.FailNodes)
	case scenario.RecoverNodes:
		return a.onNodes(ctx, action.Nodes, a.recoverNodes)
	case scenario.ReplaceNodes:
		return a.onNodes(ctx, action.Nodes, a.replaceNodes)
	case scenario.Disconnect:
		return a.engine.fleet.SetReachable(ctx, action.Member, false)
	case scenario.Reconnect:
		return a.engine.fleet.SetReachable(ctx, action.Member, true)
	case scenario.Wait:
		select {
		case <-time.After(action.Duration):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	default:
		return &InputError{Source: a.step.Source, Message: fmt.Sprintf("%T is not an action", action)}
	}
}

func inOrder[T any](ctx context.Context, items []T, act func(context.Context, T) error) error {
	for _, item := range items {
		if err := act(ctx, item); err != nil {
			return err
		}
	}
	return nil
}

// request sends one write, after the Pods of the one before have had their turn: otherwise two
// workloads of one step would race for the same nodes.
func (a *actor) request(ctx context.Context, target api.Target, source result.Position, send func() api.Reply) error {
	if a.placing {
		if _, err := a.engine.fleet.Settle(ctx, clusters.SettleOptions{Turns: true}); err != nil {
			return err
		}
	}
	reply, mutatedBy, err := a.sendWatched(ctx, target, send)
	if err != nil {
		return err
	}
	target.ID.Name, _ = reply.Identity(target.ID.Name)
	// On Karmada's control plane, a policy or a member's label can start Pods too.
	federated := a.member.Name() == clusters.ControlPlane && len(a.engine.topology.Members) > 0
	a.placing = reply.Err == nil && (federated || workload.Is(target.ID))
	request, err := admission.Read(result.Request{
		Cluster: a.member.Name(), Object: target.ID, APIVersion: target.Kind.GroupVersion().String(), Source: cmp.Or(source, a.step.Source),
	}, reply)
	if err != nil {
		return err
	}
	a.engine.sent[a.member.Name()][target.ID] = true
	a.noteMutation(&request, reply, mutatedBy)
	a.requests = append(a.requests, request)
	return nil
}

// change sends a write to the object that a reference names.
func (a *actor) change(ctx context.Context, ref scenario.Ref, send func(target api.Target, stored []byte) api.Reply) error {
	_, target, err := a.engine.resolve(ctx, a.member.Name(), ref, a.step.Namespace)
	if err != nil {
		return err
	}
	// A write to a misspelt name must not count as a sign that the object ever existed.
	stored, err := a.member.client.Get(ctx, target)
	if err != nil {
		return err
	}
	if stored == nil {
		return &InputError{Source: cmp.Or(ref.Source, a.step.Source), Message: fmt.Sprintf("%s does not exist at this step", target.ID)}
	}
	return a.request(ctx, target, ref.Source, func() api.Reply {
		reply := send(target, stored)
		reply.Before = stored
		return reply
	})
}

func (a *actor) apply(ctx context.Context, object scenario.Object, dryRun bool) error {
	// A CRD earlier in the list has to be served before its kind is looked up.
	if len(a.requests) > 0 {
		if err := a.member.Enforce(ctx); err != nil {
			return err
		}
	}
	gvk := object.GroupVersionKind()
	kind, err := a.member.client.KindFor(ctx, gvk)
	_, unserved := errors.AsType[*api.UnknownKindError](err)
	if err != nil && !unserved {
		return err
	}
	kind.GroupVersionKind = gvk
	target := api.TargetOf(kind, cmp.Or(object.GetNamespace(), a.step.Namespace), object.GetName())
	if redact.IsSecret(target.ID) {
		content, _ := object.MarshalJSON()
		a.engine.secrets.Learn(content)
	}
	for _, version := range definedVersions(object.Unstructured) {
		a.member.client.Use(version)
	}
	failure := a.request(ctx, target, object.Source, func() api.Reply {
		if unserved {
			return api.Reply{Operation: api.Create, Err: err}
		}
		writer := a.writer()
		writer.DryRun = dryRun
		return writer.Apply(ctx, target, object.Unstructured)
	})
	if failure == nil && object.GetName() == "" {
		a.requests[len(a.requests)-1].GenerateName = object.GetGenerateName()
	}
	return failure
}

// definedVersions lists the API versions that a CRD brings.
func definedVersions(object *unstructured.Unstructured) []schema.GroupVersion {
	if object.GetKind() != "CustomResourceDefinition" {
		return nil
	}
	group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
	versions, _, _ := unstructured.NestedSlice(object.Object, "spec", "versions")
	var defined []schema.GroupVersion
	for _, version := range versions {
		if fields, ok := version.(map[string]any); ok {
			defined = append(defined, schema.GroupVersion{Group: group, Version: fmt.Sprint(fields["name"])})
		}
	}
	return defined
}
