package kyvernotest

import (
	"context"
	"encoding/json"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/admission"
	"github.com/landfall/landfall/internal/engine/api"
)

// answer is the API server's, with the object as admission left it if the verb returns one.
type answer struct {
	result.Request
	object *unstructured.Unstructured
}

func (a answer) admitted() bool { return a.Verdict == result.Admitted }

// verb is one way to send an object, which it may change.
type verb func(context.Context, api.Writer, api.Target, *unstructured.Unstructured) api.Reply

// send returns an error only if there was no real answer.
func send(ctx context.Context, w api.Writer, object scenario.Object, how verb) (answer, error) {
	kind, err := w.KindFor(ctx, object.GroupVersionKind())
	target := api.TargetOf(kind, object.GetNamespace(), object.GetName())
	reply := api.Reply{Err: err}
	if err == nil {
		reply = how(ctx, w, target, target.Sendable(object.Unstructured))
	}
	var a answer
	if reply.Stored != nil {
		a.object = &unstructured.Unstructured{}
		if err := a.object.UnmarshalJSON(reply.Stored); err != nil {
			return a, err
		}
	}
	a.Request, err = admission.Read(
		result.Request{Object: target.ID, Source: object.Source},
		api.Reply{Warnings: reply.Warnings, Err: reply.Err},
	)
	return a, err
}

func jsonOf(object *unstructured.Unstructured) []byte {
	data, _ := object.MarshalJSON() // It came from JSON.
	return data
}

// offer takes an object through admission, and stores nothing. Kyverno would not report on a dry
// run. This is a real request, which storage turns down at the very end for having a version.
func offer(ctx context.Context, w api.Writer, target api.Target, object *unstructured.Unstructured) api.Reply {
	object.SetResourceVersion("1")
	reply := w.Create(ctx, target, jsonOf(object))
	if reply.Err != nil && strings.HasSuffix(reply.Err.Error(), "resourceVersion should not be set on objects to be created") {
		reply.Err = nil
	}
	return reply
}

// add creates an object, and leaves one of that name alone.
func add(ctx context.Context, w api.Writer, target api.Target, object *unstructured.Unstructured) api.Reply {
	reply := w.Create(ctx, target, jsonOf(object))
	if apierrors.IsAlreadyExists(reply.Err) {
		reply.Err = nil
	}
	return reply
}

// preview returns the object as it would be stored, or nothing if its name is taken.
func preview(ctx context.Context, w api.Writer, target api.Target, object *unstructured.Unstructured) api.Reply {
	w.DryRun = true
	return add(ctx, w, target, object)
}

// defaults is preview for a cluster with no policies, where another name serves as well.
func defaults(ctx context.Context, w api.Writer, target api.Target, object *unstructured.Unstructured) api.Reply {
	reply := preview(ctx, w, target, object)
	if reply.Stored != nil || reply.Err != nil {
		return reply
	}
	object.SetName("landfall-preview")
	reply = preview(ctx, w, target, object)
	if object.UnmarshalJSON(reply.Stored) == nil {
		object.SetName(target.ID.Name)
		reply.Stored = jsonOf(object)
	}
	return reply
}

// put creates an object, or merges it into the one of that name.
func put(ctx context.Context, w api.Writer, target api.Target, object *unstructured.Unstructured) api.Reply {
	if fetch(ctx, w, target, object).Stored == nil {
		return w.Create(ctx, target, jsonOf(object))
	}
	return w.Patch(ctx, target, jsonOf(object))
}

// putPolicy creates a policy or an exception, or gives the one of that name its spec.
func putPolicy(ctx context.Context, w api.Writer, target api.Target, object *unstructured.Unstructured) api.Reply {
	if fetch(ctx, w, target, object).Stored == nil {
		return w.Create(ctx, target, jsonOf(object))
	}
	spec, _ := json.Marshal(object.Object["spec"])
	return w.ReplaceSpec(ctx, target, spec)
}

// touch is an update whose old and new objects are the same.
func touch(ctx context.Context, w api.Writer, target api.Target, _ *unstructured.Unstructured) api.Reply {
	return w.Patch(ctx, target, []byte("{}"))
}

func fetch(ctx context.Context, w api.Writer, target api.Target, _ *unstructured.Unstructured) api.Reply {
	stored, err := w.Get(ctx, target)
	if stored == nil && err == nil {
		err = apierrors.NewNotFound(target.Kind.GroupResource(), target.ID.Name)
	}
	return api.Reply{Stored: stored, Err: err}
}

func drop(ctx context.Context, w api.Writer, target api.Target, _ *unstructured.Unstructured) api.Reply {
	reply := w.Delete(ctx, target)
	reply.Stored = nil
	return reply
}

func previewDrop(ctx context.Context, w api.Writer, target api.Target, _ *unstructured.Unstructured) api.Reply {
	w.DryRun = true
	return drop(ctx, w, target, nil)
}
