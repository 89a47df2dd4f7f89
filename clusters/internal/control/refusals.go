package control

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// unreachableWebhook opens the answer to a request on which a webhook gave no verdict.
const unreachableWebhook = "Internal error occurred: failed calling webhook"

var verbs = map[string]string{http.MethodPost: "create", http.MethodPut: "update", http.MethodPatch: "patch", http.MethodDelete: "delete"}

// refusal is the API server's answer to a request that it would turn down again.
type refusal struct {
	clusters.Refusal
	// key is where its object is stored, and world the journal's place at the time.
	key   string
	world int64
	// resend sends the request again.
	resend func(context.Context)
}

type refusalKey struct{ by, verb, resource string }

// refusals has what the programs of one cluster were refused, by object. Events would say the
// same, but late, and not at all once their rate limit is reached.
type refusals struct {
	journal *journal.Journal

	mu  sync.Mutex
	all map[types.UID]map[refusalKey]refusal
}

// NoteRefusals stands before a client of the gateway, and makes what it is refused part of the state.
// With no name, each request is put down to the controller that its user agent names.
func (c *Cluster) NoteRefusals(name string, next http.Handler) http.Handler {
	var noting http.HandlerFunc
	noting = func(w http.ResponseWriter, r *http.Request) {
		if verbs[r.Method] == "" {
			next.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body) // one that is cut short fails at the API server
		again := func(ctx context.Context) *http.Request {
			clone := r.WithContext(ctx)
			clone.Body = io.NopCloser(bytes.NewReader(body))
			return clone
		}
		answer := &gateway.Answer{ResponseWriter: w}
		next.ServeHTTP(answer, again(r.Context()))
		if answer.Refused() {
			resend := func(ctx context.Context) { noting(httptest.NewRecorder(), again(ctx)) }
			c.refusals.note(cmp.Or(name, path.Base(r.UserAgent())), again(r.Context()), answer.Status(), resend)
		}
	}
	return noting
}

// isFinal tells an answer that a retry would get again from a conflict or a passing failure.
func isFinal(status metav1.Status) bool {
	return slices.Contains([]int32{http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity}, status.Code) ||
		strings.Contains(status.Message, "denied the request") || strings.Contains(status.Message, "denied request") ||
		strings.HasPrefix(status.Message, unreachableWebhook)
}

func (rs *refusals) note(by string, r *http.Request, status metav1.Status, resend func(context.Context)) {
	request := gateway.Parse(r)
	creates := r.Method == http.MethodPost && request.Name == ""
	final := isFinal(status)
	if !final && (status.Code != http.StatusConflict || !creates) || rs.journal.Sync(r.Context()) != nil {
		return
	}
	var subject *journal.Entry
	switch {
	case creates:
		object := gateway.Peek(r)
		if subject = rs.wantedBy(object, request.Namespace); subject != nil && !final && !rs.nameTaken(object, subject) {
			return
		}
	case request.Name == "":
		subject = rs.journal.Entry(journal.Namespaces.Key("", request.Namespace))
	default:
		subject = rs.journal.Entry(journal.ResourceOf(request.Resource).Key(request.Namespace, request.Name))
	}
	if subject == nil || strings.Contains(subject.Key, journal.Private) {
		return
	}
	key := refusalKey{by: by, verb: verbs[r.Method], resource: path.Join(request.Resource.Resource, request.Subresource)}
	uid := subject.Object().GetUID()
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.all[uid] == nil {
		rs.all[uid] = map[refusalKey]refusal{}
	}
	rs.all[uid][key] = refusal{
		Refusal: clusters.Refusal{Object: subject.Object(), By: by, Verb: key.verb, Resource: key.resource, Message: status.Message},
		key:     subject.Key, world: rs.journal.Activity().World, resend: resend,
	}
}

// nameTaken tells a name that another's Pod holds for good from a conflict that a stale cache caused.
func (rs *refusals) nameTaken(object metav1.Object, owner *journal.Entry) bool {
	holder, ok := journal.Get[*corev1.Pod](rs.journal, journal.Pods, owner.Object().GetNamespace(), object.GetName())
	if _, isPod := object.(*corev1.Pod); !isPod || !ok || holder.DeletionTimestamp != nil {
		return false
	}
	return !metav1.IsControlledBy(holder, owner.Object())
}

// wantedBy finds the object on whose behalf another is created, if there is one.
func (rs *refusals) wantedBy(object metav1.Object, namespace string) *journal.Entry {
	switch object := object.(type) {
	case nil:
		return nil
	case *corev1.ServiceAccount, *corev1.ConfigMap:
		return rs.journal.Entry(journal.Namespaces.Key("", namespace))
	case *corev1.PersistentVolume:
		if claim := object.Spec.ClaimRef; claim != nil {
			return rs.journal.Entry(journal.Claims.Key(claim.Namespace, claim.Name))
		}
	case *corev1.PersistentVolumeClaim:
		for _, set := range journal.List[*appsv1.StatefulSet](rs.journal, journal.StatefulSets) {
			for _, template := range set.Spec.VolumeClaimTemplates {
				ordinal, ok := strings.CutPrefix(object.Name, template.Name+"-"+set.Name+"-")
				if ok && set.Namespace == namespace && !strings.Contains(ordinal, "-") {
					return rs.journal.ByUID(set.UID)
				}
			}
		}
	}
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return rs.journal.ByUID(owner.UID)
	}
	return nil
}

// evicts reports whether the refusal is of an eviction for a taint. That is never tried again.
func (r refusal) evicts() bool {
	return r.By == "node-controller" && strings.HasPrefix(r.Resource, "pods")
}

// stands is false once the object is gone, or the request is no longer wanted.
func (rs *refusals) stands(r refusal) bool {
	entry := rs.journal.Entry(r.key)
	if entry == nil || entry.Object().GetUID() != r.Object.GetUID() {
		return false
	}
	pod, _ := entry.Object().(*corev1.Pod)
	switch {
	case pod != nil && r.evicts():
		node, ok := journal.Get[*corev1.Node](rs.journal, journal.Nodes, "", pod.Spec.NodeName)
		evicting := func(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoExecute }
		return ok && pod.DeletionTimestamp == nil && slices.ContainsFunc(node.Spec.Taints, evicting)
	case pod != nil && r.Resource == "pods/binding":
		quotes := func(condition corev1.PodCondition) bool { return strings.Contains(condition.Message, r.Message) }
		return slices.ContainsFunc(pod.Status.Conditions, quotes)
	case r.By == components.KubeScheduler:
		// It tries every waiting Pod again after a change.
		return r.world == rs.journal.Activity().World
	}
	return true
}

// of lists the refusals that stand for one object.
func (rs *refusals) of(object types.UID) []refusal {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(rs.all[object])), func(r refusal) bool { return !rs.stands(r) })
}

// list has all that stand, in order.
func (rs *refusals) list() (all []refusal) {
	rs.mu.Lock()
	objects := slices.Collect(maps.Keys(rs.all))
	rs.mu.Unlock()
	for _, object := range objects {
		all = append(all, rs.of(object)...)
	}
	slices.SortFunc(all, func(a, b refusal) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.By, b.By), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Verb, b.Verb))
	})
	return all
}

// Refusal returns what the API server answered a program about an object, or "".
func (c *Cluster) Refusal(by string, object types.UID) string {
	for _, r := range c.refusals.of(object) {
		if r.By == by {
			return r.Message
		}
	}
	return ""
}

func (rs *refusals) forget() {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	clear(rs.all)
}

// undecided is an error if a refusal came from a webhook that could not be called.
func (rs *refusals) undecided() error {
	for _, r := range rs.list() {
		if strings.HasPrefix(r.Message, unreachableWebhook) {
			return fmt.Errorf("no verdict on whether %s may %s %s: %s", r.By, r.Verb, r.Resource, r.Message)
		}
	}
	return nil
}

// ignoreRequeues are the controllers that do not look at an object again when it is stored unchanged.
var ignoreRequeues = []string{"generic-garbage-collector", "ephemeral-volume-controller", "resourcequota-controller"}

// retry has each refused request made again now, and not after its backoff, if it is still wanted.
func (rs *refusals) retry(ctx context.Context, refused []refusal) error {
	requeue := map[*journal.Entry]bool{}
	for _, r := range refused {
		entry := rs.journal.Entry(r.key)
		if entry == nil || r.evicts() || r.By == components.KubeScheduler {
			continue
		}
		object := entry.Object()
		rs.mu.Lock()
		delete(rs.all[r.Object.GetUID()], refusalKey{r.By, r.Verb, r.Resource})
		rs.mu.Unlock()
		if !slices.Contains(ignoreRequeues, r.By) {
			requeue[entry] = true
			if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
				requeue[rs.journal.ByUID(owner.UID)] = true
			}
		} else if equality.Semantic.DeepEqual(object.GetOwnerReferences(), r.Object.GetOwnerReferences()) {
			r.resend(ctx)
		}
	}
	delete(requeue, nil)
	return rs.journal.Touch(ctx, slices.Collect(maps.Keys(requeue))...)
}
