package converge

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
		if !equality.Semantic.DeepEqual(quota.Spec.Hard, quota.Status.Hard) {
			return workFor(Controllers, "count the usage of %s/resourcequota/%s", quota.Namespace, quota.Name)
		}
	}
	return nil
}

// Finalizers that always come off. Any other belongs to an operator that does not run here, or
// waits for something else to go, so an object that has one can rest while terminating.
var passingFinalizers = []string{
	metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents, "customresourcecleanup.apiextensions.k8s.io",
}

func (c *Checker) deletions() *Work {
	for _, entry := range c.Journal.Changed() {
		object, name := entry.Object(), strings.TrimPrefix(entry.Key, journal.Prefix)
		if object.GetDeletionTimestamp() == nil {
			owners := object.GetOwnerReferences()
			if len(owners) > 0 && !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return !c.Journal.Deleted(owner.UID) }) {
				return workFor(Controllers, "collect %s, whose owner is gone", name)
			}
			continue
		}
		passing := func(finalizer string) bool { return slices.Contains(passingFinalizers, finalizer) }
		if namespace, ok := object.(*corev1.Namespace); ok && c.emptying(namespace) || slices.ContainsFunc(object.GetFinalizers(), passing) {
			return workFor(Controllers, "finish deleting %s", name)
		}
	}
	return nil
}

// emptying is false once the namespace controller is done, or has said that finalizers stop it and
// they are still there. It learns of their removal only when its timer next fires.
func (c *Checker) emptying(namespace *corev1.Namespace) bool {
	stopped := slices.ContainsFunc(namespace.Status.Conditions, func(condition corev1.NamespaceCondition) bool {
		return condition.Type == corev1.NamespaceFinalizersRemaining && condition.Status == corev1.ConditionTrue &&
			!strings.Contains(condition.Message, "kubernetes.io/")
	})
	held := func(entry *journal.Entry) bool {
		return entry.Object().GetNamespace() == namespace.Name && len(entry.Object().GetFinalizers()) > 0
	}
	return len(namespace.Spec.Finalizers) > 0 && (!stopped || !slices.ContainsFunc(c.Journal.Changed(), held))
}
