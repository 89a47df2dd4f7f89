package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/builtin"
)

// FieldManager is the name under which the API server records the fields that Landfall sends.
const FieldManager = "landfall"

// DefaultUser sends the requests of a step that names nobody. It has no role.
const DefaultUser = "landfall-user"

// The operations of a [Reply].
const (
	Create = "create"
	Update = "update"
	Delete = "delete"
)

// Reply is the API server's answer to one write.
type Reply struct {
	Operation string
	// Sent is the whole object as the user wrote it, if the write was an apply.
	Sent []byte
	// Before is the object as it was, if that is known, and Stored as the write left it.
	Before, Stored []byte
	Warnings       []string
	// Err is a refusal, or a failure to get any answer.
	Err error
}

// HandleWarningHeaderWithContext implements [rest.WarningHandlerWithContext].
func (r *Reply) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	if !slices.Contains(r.Warnings, text) {
		r.Warnings = append(r.Warnings, text)
	}
}

// Writer sends writes as one user. Each waits until all that came before it is in force.
type Writer struct {
	*Client
	// As is nil for [DefaultUser].
	As *scenario.User
	// UID and Extra complete that user.
	UID   string
	Extra map[string]authenticationv1.ExtraValue
	// Batched writes do not wait: the caller does, once it has sent them all.
	Batched bool
	// Lenient makes an unknown field a warning, and DryRun stores nothing.
	Lenient, DryRun bool
	// Subresource is where a patch goes, if not to the object itself.
	Subresource string
}

func (w Writer) send(ctx context.Context, operation string, request *rest.Request) Reply {
	reply := Reply{Operation: operation}
	if !w.Batched {
		if reply.Err = w.cluster.Enforce(ctx); reply.Err != nil {
			return reply
		}
	}
	if w.DryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	request.SetHeader("Impersonate-User", DefaultUser)
	if w.As != nil {
		request.SetHeader("Impersonate-User", w.As.Name)
		if len(w.As.Groups) > 0 {
			request.SetHeader("Impersonate-Group", w.As.Groups...)
		}
		if w.UID != "" {
			request.SetHeader("Impersonate-Uid", w.UID)
		}
		for key, values := range w.Extra {
			request.SetHeader("Impersonate-Extra-"+url.QueryEscape(key), values...)
		}
	}
	answer := request.MaxRetries(0).WarningHandlerWithContext(&reply).Do(ctx)
	if reply.Err = answer.Error(); reply.Err == nil {
		reply.Stored, _ = answer.Raw()
	}
	return reply
}

// validated makes a misspelt field an error, as it is for kubectl.
func (w Writer) validated(request *rest.Request) *rest.Request {
	validation := metav1.FieldValidationStrict
	if w.Lenient {
		validation = metav1.FieldValidationWarn
	}
	return request.Param("fieldManager", FieldManager).Param("fieldValidation", validation)
}

// Sendable copies an object into the target's namespace. A manifest exported from a cluster
// carries that cluster's identifiers, which the copy lacks.
func (t Target) Sendable(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	object.SetNamespace(t.ID.Namespace)
	object.SetResourceVersion("")
	object.SetUID("")
	object.SetManagedFields(nil)
	return object
}

// Create sends a new object, as JSON.
func (w Writer) Create(ctx context.Context, target Target, object []byte) Reply {
	if problems := rest.IsValidPathSegmentName(target.ID.Namespace); len(problems) > 0 {
		return Reply{Operation: Create, Err: apierrors.NewBadRequest("the namespace " + problems[0])}
	}
	return w.send(ctx, Create, w.validated(target.collection(w.admin.Post())).SetHeader("Content-Type", "application/json").Body(object))
}

// Apply creates the object or, like kubectl apply, patches in what differs and removes what an
// earlier apply had. The earlier form is kept here and not in an annotation, which would copy a
// Secret's values and show in policies.
func (w Writer) Apply(ctx context.Context, target Target, object *unstructured.Unstructured) Reply {
	sent, err := target.Sendable(object).MarshalJSON()
	if err != nil {
		return Reply{Operation: Create, Err: apierrors.NewBadRequest(err.Error())}
	}
	var before []byte
	if target.ID.Name != "" {
		if before, err = w.Get(ctx, target); err != nil {
			return Reply{Operation: Create, Err: err}
		}
	}
	var reply Reply
	if before == nil {
		reply = w.Create(ctx, target, sent)
	} else if patch, err := target.threeWay(w.applied[target.ID], sent, before); err != nil {
		reply = Reply{Operation: Update, Err: apierrors.NewBadRequest(fmt.Sprintf("cannot merge into the stored object: %v", err))}
	} else {
		reply = w.Patch(ctx, target, patch)
	}
	if reply.Sent, reply.Before = sent, before; reply.Err == nil {
		w.applied[target.ID] = sent
	}
	return reply
}

func (t Target) threeWay(last, sent, stored []byte) ([]byte, error) {
	typed, err := builtin.Scheme().New(t.Kind.GroupVersionKind)
	if err != nil {
		return jsonmergepatch.CreateThreeWayJSONMergePatch(last, sent, stored)
	}
	meta, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return nil, err
	}
	return strategicpatch.CreateThreeWayMergePatch(last, sent, stored, meta, true)
}

// Patch merges a partial object: strategically into a built-in kind, plainly into any other.
func (w Writer) Patch(ctx context.Context, target Target, patch []byte) Reply {
	style := types.MergePatchType
	if builtin.Scheme().Recognizes(target.Kind.GroupVersionKind) {
		style = types.StrategicMergePatchType
	}
	request := target.object(w.admin.Patch(style))
	if w.Subresource != "" {
		request.SubResource(w.Subresource)
	}
	return w.send(ctx, Update, w.validated(request).Body(patch))
}

// ReplaceSpec sets the whole spec. Unlike a merge it keeps every null, which a policy's pattern may hold.
func (w Writer) ReplaceSpec(ctx context.Context, target Target, spec json.RawMessage) Reply {
	patch := fmt.Appendf(nil, `[{"op":"add","path":"/spec","value":%s}]`, spec)
	return w.send(ctx, Update, w.validated(target.object(w.admin.Patch(types.JSONPatchType))).Body(patch))
}

// Scale goes through the scale subresource, which policies tell from an update.
func (w Writer) Scale(ctx context.Context, target Target, replicas int) Reply {
	patch := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas)
	return w.send(ctx, Update, w.validated(target.object(w.admin.Patch(types.MergePatchType))).SubResource("scale").Body(patch))
}

// Delete removes the object, and leaves its dependents to the garbage collector.
func (w Writer) Delete(ctx context.Context, target Target) Reply {
	reply := w.send(ctx, Delete, target.object(w.admin.Delete()).Param("propagationPolicy", string(metav1.DeletePropagationBackground)))
	if reply.Err == nil {
		delete(w.applied, target.ID)
	}
	return reply
}

// Evict asks to remove a Pod, which a disruption budget may refuse.
func (w Writer) Evict(ctx context.Context, namespace, name string) Reply {
	body, err := json.Marshal(policyv1.Eviction{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
	})
	if err != nil {
		return Reply{Operation: Delete, Err: err}
	}
	request := w.admin.Post().AbsPath("/api/v1").Namespace(namespace).Resource("pods").Name(name).SubResource("eviction")
	return w.send(ctx, Delete, request.SetHeader("Content-Type", "application/json").Body(body))
}

// Identity reads the name and UID that the server gave an object.
func (r *Reply) Identity(fallback string) (string, types.UID) {
	var stored struct {
		Metadata struct {
			Name string
			UID  types.UID
		}
	}
	_ = json.Unmarshal(r.Stored, &stored)
	return cmp.Or(stored.Metadata.Name, fallback), stored.Metadata.UID
}
