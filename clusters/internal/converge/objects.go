package converge

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// Admission returns unfinished work that would change the answer to a request, or nil.
func (c *Checker) Admission() *Work {
	if c.StoresOnly {
		return nil
	}
	for _, namespace := range journal.List[*corev1.Namespace](c.Journal, journal.Namespaces) {
		if namespace.DeletionTimestamp == nil && !c.Refused(namespace.UID) &&
			c.Journal.Entry(journal.ServiceAccounts.Key(namespace.Name, "default")) == nil {
			return workFor(Controllers, "create %s/serviceaccount/default", namespace.Name)
		}
	}
	for _, quota := range journal.List[*corev1.ResourceQuota](c.Journal, journal.Quotas) {
		if !equality.Semantic.DeepEqual(quota.Spec.Hard, quota.Status.Hard) && !c.Refused(quota.UID) {
			return workFor(Controllers, "count the usage of %s/resourcequota/%s", quota.Namespace, quota.Name)
		}
	}
	return nil
}

const (
	// namespaceDelay is how long the namespace controller waits after a change before it looks.
	namespaceDelay = 5 * time.Second
	// collectorDiscovery is how often the garbage collector looks for new kinds, with time to list them.
	collectorDiscovery = 35 * time.Second
)

// definitions waits for the API server to remove a deleted CRD, unless a finalizer holds one of its objects.
func (c *Checker) definitions(changed []*journal.Entry) *Work {
	for _, entry := range changed {
		if entry.Resource != journal.Definitions || !slices.Contains(entry.Object().GetFinalizers(), definitionFinalizer) {
			continue
		}
		name := entry.Object().GetName()
		plural, group, _ := strings.Cut(name, ".")
		left := c.Journal.Entries(journal.Resource(group + "/" + plural))
		held := len(left) > 0 && !slices.ContainsFunc(left, func(entry *journal.Entry) bool { return !terminating(entry) })
		if terminating(entry) && !held {
			return workFor(APIServer, "finish deleting crd/%s", name)
		}
	}
	return nil
}

const definitionFinalizer = "customresourcecleanup.apiextensions.k8s.io"

func terminating(entry *journal.Entry) bool { return entry.Object().GetDeletionTimestamp() != nil }

func (c *Checker) deletions(changed []*journal.Entry) (timers []timer) {
	for _, entry := range changed {
		if entry.Resource == journal.Definitions {
			continue
		}
		name := strings.TrimPrefix(entry.Key, journal.Prefix)
		if namespace, ok := entry.Object().(*corev1.Namespace); ok && c.emptying(namespace, changed) {
			// After a first look its retries come ever later, so a requeue has to start the timer again.
			work := func(task string) *Work { return workFor(Controllers, "%s %s", task, name) }
			timers = append(timers,
				timer{Work: work("look at"), revision: contentOf(namespace.Name, changed), subject: entry},
				timer{Work: work("finish deleting"), length: namespaceDelay, revision: entry.Revision})
		} else if c.uncollected(entry, changed) && !c.Refused(entry.Object().GetUID()) {
			timers = append(timers, timer{Work: workFor(Controllers, "collect %s", name), length: collectorDiscovery, revision: entry.Edited})
		}
	}
	return timers
}

// contentOf is a figure that changes along with what the namespace holds.
func contentOf(namespace string, changed []*journal.Entry) (revision int64) {
	for _, entry := range changed {
		if entry.Resource != journal.Definitions && entry.Object().GetNamespace() == namespace {
			revision += entry.Edited
		}
	}
	return revision
}

// uncollected reports whether the garbage collector has work that involves a custom kind, which it
// may have yet to discover. It is told of all other kinds through the gateway.
func (c *Checker) uncollected(entry *journal.Entry, changed []*journal.Entry) bool {
	object := entry.Object()
	_, custom := object.(*unstructured.Unstructured)
	if !terminating(entry) {
		owners := object.GetOwnerReferences()
		for _, owner := range owners {
			if !c.Journal.Deleted(owner.UID) {
				return false
			}
			custom = custom || !scheme.Scheme.IsGroupRegistered(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group)
		}
		return custom && len(owners) > 0
	}
	blocks := func(dependent *journal.Entry) bool {
		return terminating(dependent) && slices.ContainsFunc(dependent.Object().GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
			return owner.UID == object.GetUID()
		})
	}
	return custom && (slices.Contains(object.GetFinalizers(), metav1.FinalizerOrphanDependents) ||
		slices.Contains(object.GetFinalizers(), metav1.FinalizerDeleteDependents) && !slices.ContainsFunc(changed, blocks))
}

// emptying is false once the namespace controller is done, has been refused, or has said that
// finalizers stop it and they are still there.
func (c *Checker) emptying(namespace *corev1.Namespace, changed []*journal.Entry) bool {
	if namespace.DeletionTimestamp == nil || len(namespace.Spec.Finalizers) == 0 || c.Refused(namespace.UID) {
		return false
	}
	stopped := slices.ContainsFunc(namespace.Status.Conditions, func(condition corev1.NamespaceCondition) bool {
		return condition.Type == corev1.NamespaceFinalizersRemaining && condition.Status == corev1.ConditionTrue
	})
	held := func(entry *journal.Entry) bool {
		return entry.Object().GetNamespace() == namespace.Name && len(entry.Object().GetFinalizers()) > 0
	}
	return !stopped || !slices.ContainsFunc(changed, held)
}
