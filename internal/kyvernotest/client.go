package kyvernotest

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/admission"
	"github.com/landfall/landfall/internal/engine/api"
)

// client sends one request at a time, as one user. It does not wait for policies to be in force.
type client struct {
	kinds   *api.Client
	dynamic dynamic.Interface
	// reply collects the warnings of the request under way.
	reply *api.Reply
}

func newClient(cluster clusters.Cluster, kinds *api.Client, user userInfo) (*client, error) {
	c := &client{kinds: kinds, reply: &api.Reply{}}
	config := cluster.RESTConfig()
	config.WarningHandlerWithContext = c.reply
	if name := user.name(); name != "" {
		config.Impersonate = rest.ImpersonationConfig{UserName: name, UID: user.UserInfo.UID, Groups: user.UserInfo.Groups, Extra: map[string][]string{}}
		for key, values := range user.UserInfo.Extra {
			config.Impersonate.Extra[key] = values
		}
	}
	var err error
	c.dynamic, err = dynamic.NewForConfig(config)
	return c, err
}

// answer is the API server's, with the object as admission left it if the verb returns one.
type answer struct {
	result.Request
	object *unstructured.Unstructured
}

func (a answer) admitted() bool { return a.Verdict == result.Admitted }

// verb is one way to send an object, which it may change.
type verb func(context.Context, dynamic.ResourceInterface, *unstructured.Unstructured) (*unstructured.Unstructured, error)

// send returns an error only if there was no real answer.
func (c *client) send(ctx context.Context, object scenario.Object, how verb) (answer, error) {
	kind, err := c.kinds.KindFor(ctx, object.GroupVersionKind())
	target := api.TargetOf(kind, object.GetNamespace(), object.GetName())
	var returned *unstructured.Unstructured
	*c.reply = api.Reply{}
	if problems := slices.Concat(rest.IsValidPathSegmentName(target.ID.Namespace), rest.IsValidPathSegmentName(target.ID.Name)); err == nil && len(problems) > 0 {
		err = apierrors.NewBadRequest("its name and namespace " + problems[0])
	}
	if err == nil {
		sent := object.DeepCopy()
		sent.SetNamespace(target.ID.Namespace)
		// A manifest exported from a cluster carries that cluster's identifiers.
		sent.SetResourceVersion("")
		sent.SetUID("")
		sent.SetManagedFields(nil)
		returned, err = how(ctx, c.dynamic.Resource(kind.GroupVersion().WithResource(kind.Resource)).Namespace(target.ID.Namespace), sent)
	}
	if err == nil {
		return answer{result.Request{Object: target.ID, Source: object.Source, Verdict: result.Admitted, Warnings: c.reply.Warnings}, returned}, nil
	}
	c.reply.Err = err
	request, err := admission.Read(result.Request{Object: target.ID, Source: object.Source}, *c.reply)
	return answer{Request: request}, err
}

var dryRun = []string{metav1.DryRunAll}

// offer takes an object through admission, and stores nothing. Kyverno would not report on a dry
// run. This is a real request, which storage turns down at the very end for having a version.
func offer(ctx context.Context, to dynamic.ResourceInterface, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	object.SetResourceVersion("1")
	_, err := to.Create(ctx, object, metav1.CreateOptions{})
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && strings.HasSuffix(refusal.Error(), "resourceVersion should not be set on objects to be created") {
		return nil, nil
	}
	return nil, err
}

// preview returns the object as it would be stored, or nothing if its name is taken.
func preview(ctx context.Context, to dynamic.ResourceInterface, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return unlessTaken(to.Create(ctx, object, metav1.CreateOptions{DryRun: dryRun}))
}

// defaults is preview for a cluster with no policies, where another name serves as well.
func defaults(ctx context.Context, to dynamic.ResourceInterface, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	previewed, err := preview(ctx, to, object)
	if previewed != nil || err != nil {
		return previewed, err
	}
	name := object.GetName()
	object.SetName("landfall-preview")
	if previewed, err = to.Create(ctx, object, metav1.CreateOptions{DryRun: dryRun}); err == nil {
		previewed.SetName(name)
	}
	return previewed, err
}

// add creates an object, and leaves one of that name alone.
func add(ctx context.Context, to dynamic.ResourceInterface, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return unlessTaken(to.Create(ctx, object, metav1.CreateOptions{}))
}

func unlessTaken(object *unstructured.Unstructured, err error) (*unstructured.Unstructured, error) {
	if apierrors.IsAlreadyExists(err) {
		return nil, nil
	}
	return object, err
}

// put creates an object, or merges it into the one of that name.
func put(validation string) verb {
	return func(ctx context.Context, to dynamic.ResourceInterface, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		if _, err := fetch(ctx, to, object); err != nil {
			return to.Create(ctx, object, metav1.CreateOptions{FieldValidation: validation})
		}
		patch, err := object.MarshalJSON()
		if err != nil {
			return nil, err
		}
		return to.Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldValidation: validation})
	}
}

// touch is an update whose old and new objects are the same.
func touch(ctx context.Context, to dynamic.ResourceInterface, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return to.Patch(ctx, object.GetName(), types.MergePatchType, []byte("{}"), metav1.PatchOptions{})
}

func fetch(ctx context.Context, to dynamic.ResourceInterface, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return to.Get(ctx, object.GetName(), metav1.GetOptions{})
}

func drop(ctx context.Context, to dynamic.ResourceInterface, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return nil, to.Delete(ctx, object.GetName(), metav1.DeleteOptions{})
}

func previewDrop(ctx context.Context, to dynamic.ResourceInterface, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return nil, to.Delete(ctx, object.GetName(), metav1.DeleteOptions{DryRun: dryRun})
}
