package karmada

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// The checks in this file follow each object from its policy to the members. They decide only how
// long to wait, never an outcome, and they cover what idle queues cannot show: a retry on a timer.

func controllerYetTo(format string, args ...any) *control.Wait {
	return control.YetTo(components.KarmadaControllerManager, format, args...)
}

func named(ref clusters.Ref) string {
	return strings.TrimPrefix(ref.Namespace+"/"+strings.ToLower(ref.Kind)+"/"+ref.Name, "/")
}

func firstOf[T any](items []T, check func(T) *control.Wait) *control.Wait {
	for _, item := range items {
		if wait := check(item); wait != nil {
			return wait
		}
	}
	return nil
}

// Busy implements [control.Participant].
func (k *addon) Busy(options clusters.SettleOptions) *control.Wait {
	if k.controller == nil {
		return nil
	}
	c := k.store.chain()
	return cmp.Or(
		firstOf(c.policies, unreleased),
		firstOf(c.templates, func(t template) *control.Wait { return cmp.Or(k.unclaimed(c, t), k.unsyncedNamespace(c, t)) }),
		firstOf(c.bindings, func(b *binding) *control.Wait { return k.unfinishedBinding(c, b) }),
		firstOf(k.members, func(m *member) *control.Wait { return k.unappliedWorks(c, m, options.Statuses) }),
	)
}

func unreleased(p *policy) *control.Wait {
	if p.terminating() && hasOwnFinalizer(p) {
		return controllerYetTo("release what %s claimed", named(p.ref()))
	}
	return nil
}

func hasOwnFinalizer(o metav1.Object) bool {
	return slices.ContainsFunc(o.GetFinalizers(), func(finalizer string) bool { return strings.HasPrefix(finalizer, "karmada.io/") })
}

// unconditional is false for a policy that may wait for an object that never comes.
func unconditional(p *policy) bool {
	return len(p.Spec.DependentOverrides) == 0 && p.Spec.SchedulePriority == nil
}

func (k *addon) unclaimed(c *chain, t template) *control.Wait {
	if t.skipped() || t.GetDeletionTimestamp() != nil || !k.watches(t.resource) {
		return nil
	}
	if claimant(t) == (clusters.Ref{}) {
		selecting := slices.DeleteFunc(slices.Clone(c.policies), func(p *policy) bool { return !p.selects(t) })
		if len(selecting) > 0 && !slices.ContainsFunc(selecting, func(p *policy) bool { return !unconditional(p) }) {
			return controllerYetTo("claim %s", named(t.ref))
		}
		return nil
	}
	if p := c.claimOf(t); p != nil && unconditional(p) && !p.lazy() {
		if b := c.bindingOf[t.ref]; b == nil || b.Spec.Resource.UID != t.GetUID() || claimant(b) != p.ref() {
			return controllerYetTo("bind %s for %s", named(t.ref), named(p.ref()))
		}
	}
	return nil
}

// unsyncedNamespace covers the one kind that goes to every member with no policy.
func (k *addon) unsyncedNamespace(c *chain, t template) *control.Wait {
	if t.resource != journal.Namespaces || t.ref.Name == metav1.NamespaceDefault || reserved(t.ref.Name) || t.GetDeletionTimestamp() != nil ||
		strings.EqualFold(t.GetLabels()["namespace.karmada.io/skip-auto-propagation"], "true") || k.failures.of(namespaceController, t.ref.Name) != "" {
		return nil
	}
	return firstOf(k.members, func(m *member) *control.Wait {
		if !m.removed() && c.worksOf[t.ref][m.Name()] == nil {
			return controllerYetTo("send %s to %s", named(t.ref), m.Name())
		}
		return nil
	})
}

func (k *addon) unfinishedBinding(c *chain, b *binding) *control.Wait {
	subject := named(b.Spec.Resource.Ref)
	switch {
	case b.terminating() && hasOwnFinalizer(b):
		return controllerYetTo("withdraw %s", subject)
	case b.terminating(), k.steering.holds(b):
		return nil
	case b.forScheduler() && b.refusal() == nil && b.Status.SchedulerObservedGeneration != b.Generation:
		return control.YetTo(components.KarmadaScheduler, "schedule %s", subject)
	case k.failures.ofBinding(b) != "":
		return nil
	}
	return cmp.Or(c.unsentWorks(b), c.unsentDependencies(b))
}

// forScheduler is false for a binding that the scheduler passes over.
func (b *binding) forScheduler() bool {
	return b.Spec.Placement != nil && claimant(b) != clusters.Ref{} && !b.Spec.Suspension.Scheduling &&
		cmp.Or(b.Spec.SchedulerName, "default-scheduler") == "default-scheduler"
}

// unsentWorks compares a binding with its Works.
func (c *chain) unsentWorks(b *binding) *control.Wait {
	ref, wanted := b.Spec.Resource.Ref, b.wanted()
	t, exists := c.templateOf[ref]
	if !exists || t.resource == journal.Namespaces {
		return nil
	}
	works := maps.Clone(c.worksOf[ref])
	for _, task := range b.Spec.GracefulEvictionTasks {
		if task.PurgeMode != "Gracefully" && task.PurgeMode != "Graciously" && works[task.FromCluster] != nil {
			// Nothing is sent until that copy has gone, which a lost member holds up.
			return nil
		}
		if _, again := wanted[task.FromCluster]; !again {
			delete(works, task.FromCluster)
		}
	}
	for member, w := range works {
		if _, ok := wanted[member]; !ok && !w.terminating() && madeFor(w, b) {
			return controllerYetTo("withdraw %s from %s", named(ref), member)
		}
	}
	p := c.claimOf(t)
	follows := p != nil && unconditional(p) && !p.lazy() && t.GetGeneration() > 0
	for member, replicas := range wanted {
		w := works[member]
		if w == nil || !w.terminating() && (follows && !w.carries(t.GetGeneration()) || t.resource == journal.Deployments && !w.asks(replicas)) {
			return controllerYetTo("send %s to %s", named(ref), member)
		}
	}
	return nil
}

func (w *work) carries(generation int64) bool {
	return w.Spec.Workload.Manifests[0].Annotations[generationAnnotation] == strconv.FormatInt(generation, 10)
}

// asks is true too if an override may have changed the count.
func (w *work) asks(replicas int) bool {
	count := w.Spec.Workload.Manifests[0].Spec.Replicas
	overridden := w.Annotations["policy.karmada.io/applied-overrides"]+w.Annotations["policy.karmada.io/applied-cluster-overrides"] != ""
	return replicas == 0 || count == nil || *count == replicas || overridden
}

func madeFor(w *work, b *binding) bool {
	id := strings.ToLower(b.Kind) + ".karmada.io/permanent-id"
	return w.Labels[id] == b.Labels[id]
}

// unsentDependencies compares a workload's binding with those of the objects that it is known to need.
func (c *chain) unsentDependencies(b *binding) *control.Wait {
	if !b.Spec.PropagateDeps || !meta.IsStatusConditionTrue(b.Status.Conditions, "Scheduled") {
		return nil
	}
	var needed []clusters.Ref
	_ = json.Unmarshal([]byte(b.Annotations["resourcebinding.karmada.io/dependencies"]), &needed)
	follows := func(s snapshot) bool {
		return s.Name == b.Name && sameMembers(splitOf(s.Clusters), splitOf(b.Spec.Clusters))
	}
	return firstOf(needed, func(ref clusters.Ref) *control.Wait {
		t, exists := c.templateOf[ref]
		if !exists || t.GetDeletionTimestamp() != nil || ref.Namespace != b.Namespace {
			return nil
		}
		if attached := c.bindingOf[ref]; attached == nil || !slices.ContainsFunc(attached.Spec.RequiredBy, follows) {
			return controllerYetTo("send %s after %s", named(ref), named(b.Spec.Resource.Ref))
		}
		return nil
	})
}

func sameMembers(a, b clusters.Split) bool {
	return maps.EqualFunc(a, b, func(int, int) bool { return true })
}

// unappliedWorks compares a member's Works with what it holds.
func (k *addon) unappliedWorks(c *chain, m *member, statuses bool) *control.Wait {
	cluster := k.store.cluster(m.Name())
	if !cluster.ready() || m.link.isCut() {
		return nil
	}
	return firstOf(c.works, func(w *work) *control.Wait {
		if w.member() != m.Name() {
			return nil
		}
		return firstOf(w.Spec.Workload.Manifests, func(manifest manifest) *control.Wait {
			subject := named(manifest.ref())
			switch {
			case w.terminating() && hasOwnFinalizer(w) && k.failures.of(executionController, w.key()) == "":
				return controllerYetTo("remove %s from %s", subject, m.Name())
			case w.terminating(), w.Spec.SuspendDispatching, failed(w.Status.Conditions, "Applied") != nil:
				return nil
			case !w.applied() || !m.holds(cluster, manifest.object):
				return controllerYetTo("apply %s in %s", subject, m.Name())
			case statuses && len(w.Status.ManifestStatuses) == 0:
				return controllerYetTo("collect the status of %s from %s", subject, m.Name())
			}
			return nil
		})
	})
}

// holds reports whether the member has the manifest's generation of the object, as far as can be told.
func (m *member) holds(cluster *registration, manifest object) bool {
	resource, served := cluster.resourceOf(manifest.ref())
	if !served {
		return true
	}
	held, exists := journal.Get[metav1.Object](m.Journal, resource, manifest.Namespace, manifest.Name)
	return exists && (held.GetName() == "" || held.GetAnnotations()[generationAnnotation] == manifest.Annotations[generationAnnotation])
}
