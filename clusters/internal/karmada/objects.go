package karmada

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// Where the control plane keeps Karmada's objects.
const (
	policies         journal.Resource = "policy.karmada.io/propagationpolicies"
	clusterPolicies  journal.Resource = "policy.karmada.io/clusterpropagationpolicies"
	taintPolicies    journal.Resource = "policy.karmada.io/clustertaintpolicies"
	overrides        journal.Resource = "policy.karmada.io/overridepolicies"
	clusterOverrides journal.Resource = "policy.karmada.io/clusteroverridepolicies"
	bindings         journal.Resource = "work.karmada.io/resourcebindings"
	clusterBindings  journal.Resource = "work.karmada.io/clusterresourcebindings"
	works            journal.Resource = "work.karmada.io/works"
	registrations    journal.Resource = "cluster.karmada.io/clusters"
	definitions                       = journal.Definitions
)

const (
	policyVersion  = "policy.karmada.io/v1alpha1"
	bindingVersion = "work.karmada.io/v1alpha2"
	clusterVersion = "cluster.karmada.io/v1alpha1"

	// These begin the labels and annotations by which a policy claims an object.
	policyClaim        = "propagationpolicy.karmada.io/"
	clusterPolicyClaim = "clusterpropagationpolicy.karmada.io/"

	generationAnnotation = "resourcetemplate.karmada.io/generation"
	systemNamespace      = "karmada-system"
	clusterNamespace     = "karmada-cluster"
	// executionPrefix begins the name of the namespace that holds a member's Works.
	executionPrefix = "karmada-es-"
)

// object is the start of each of Karmada's kinds. They have only the fields that are read here.
type object struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	entry             *journal.Entry
}

func (o *object) ref() clusters.Ref {
	return clusters.Ref{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// key is how Karmada's logs name the object.
func (o *object) key() string { return path.Join(o.Namespace, o.Name) }

func (o *object) terminating() bool { return o.DeletionTimestamp != nil }

// content has all of its fields, in a copy that may be changed.
func (o *object) content() (*unstructured.Unstructured, error) {
	content := &unstructured.Unstructured{}
	return content, content.UnmarshalJSON(o.entry.Value)
}

func (o *object) base() *object { return o }

// claimant is the policy that an object's own metadata names, or zero.
func claimant(o metav1.Object) clusters.Ref {
	annotations := o.GetAnnotations()
	switch {
	case o.GetLabels()[policyClaim+"permanent-id"] != "":
		return clusters.Ref{APIVersion: policyVersion, Kind: "PropagationPolicy", Namespace: annotations[policyClaim+"namespace"], Name: annotations[policyClaim+"name"]}
	case o.GetLabels()[clusterPolicyClaim+"permanent-id"] != "":
		return clusters.Ref{APIVersion: policyVersion, Kind: "ClusterPropagationPolicy", Name: annotations[clusterPolicyClaim+"name"]}
	}
	return clusters.Ref{}
}

// template is an object of the control plane that a policy could select.
type template struct {
	metav1.Object
	ref      clusters.Ref
	resource journal.Resource
}

// skipped reports whether Karmada leaves the object alone whatever the policies say.
func (t template) skipped() bool {
	group := schema.FromAPIVersionAndKind(t.ref.APIVersion, t.ref.Kind).Group
	return strings.HasSuffix(group, "karmada.io") || group == "coordination.k8s.io" || reserved(t.ref.Namespace) ||
		t.GetLabels()["resourcetemplate.karmada.io/claimed-by"] != ""
}

func reserved(namespace string) bool {
	return namespace == systemNamespace || namespace == clusterNamespace || strings.HasPrefix(namespace, executionPrefix) || strings.HasPrefix(namespace, "kube-")
}

type policy struct {
	object
	Spec struct {
		ResourceSelectors    []selector
		Placement            placement
		Preemption           string
		ActivationPreference string
		PropagateDeps        bool
		DependentOverrides   []string
		SchedulePriority     *struct{}
		Failover             struct{ Application, Cluster *failover }
	}
}

type failover struct{ StatePreservation *struct{} }

func (f *failover) preserves() bool { return f != nil && f.StatePreservation != nil }

type selector struct {
	clusters.Ref
	LabelSelector *metav1.LabelSelector
}

// selects says what to wait for and whom to name in a report. Karmada alone decides who claims.
func (p *policy) selects(t template) bool {
	return !p.terminating() && (p.Namespace == "" || p.Namespace == t.ref.Namespace) && slices.ContainsFunc(p.Spec.ResourceSelectors, func(s selector) bool {
		switch {
		case s.APIVersion != t.ref.APIVersion, s.Kind != t.ref.Kind, s.Namespace != "" && s.Namespace != t.ref.Namespace:
			return false
		case s.Name != "":
			return s.Name == t.ref.Name
		}
		parsed, err := metav1.LabelSelectorAsSelector(s.LabelSelector)
		return s.LabelSelector == nil || err == nil && parsed.Matches(labels.Set(t.GetLabels()))
	})
}

func (p *policy) lazy() bool { return p.Spec.ActivationPreference == "Lazy" }

type placement struct {
	ClusterTolerations []corev1.Toleration
	SpreadConstraints  []spreadConstraint
	WorkloadAffinity   *struct{}
	ReplicaScheduling  struct {
		ReplicaSchedulingType     string
		ReplicaDivisionPreference string
		WeightPreference          struct{ DynamicWeight string }
	}
}

type spreadConstraint struct{ SpreadByField string }

type target struct {
	Name     string `json:"name"`
	Replicas int    `json:"replicas,omitempty"`
	// Components divides an object that has several Pod templates.
	Components json.RawMessage `json:"components,omitempty"`
}

func splitOf(targets []target) clusters.Split {
	split := clusters.Split{}
	for _, t := range targets {
		split[t.Name] = t.Replicas
	}
	return split
}

type binding struct {
	object
	Spec struct {
		Resource struct {
			clusters.Ref
			UID types.UID
		}
		Replicas              int
		Clusters              []target
		Placement             *placement
		SchedulerName         string
		PropagateDeps         bool
		RescheduleTriggeredAt string
		Suspension            struct{ Scheduling, Dispatching bool }
		RequiredBy            []snapshot
		GracefulEvictionTasks []struct{ FromCluster, PurgeMode string }
	}
	Status struct {
		SchedulerObservedGeneration int64
		LastScheduledTime           string
		Conditions                  []metav1.Condition
	}
}

// snapshot is where a workload that depends on an object was scheduled.
type snapshot struct {
	Namespace, Name string
	Clusters        []target
}

// wanted is every member that the binding sends its object to, for itself or as a dependency.
func (b *binding) wanted() clusters.Split {
	split := splitOf(b.Spec.Clusters)
	for _, dependent := range b.Spec.RequiredBy {
		for _, t := range dependent.Clusters {
			if _, has := split[t.Name]; !has {
				split[t.Name] = 0
			}
		}
	}
	return split
}

// rebalances reports whether the scheduler has been told to divide the replicas afresh. The times are in UTC.
func (b *binding) rebalances() bool {
	return b.Status.LastScheduledTime != "" && b.Spec.RescheduleTriggeredAt > b.Status.LastScheduledTime
}

// refusal is the scheduler's condition if it failed, and otherwise nil.
func (b *binding) refusal() *metav1.Condition { return failed(b.Status.Conditions, "Scheduled") }

func failed(conditions []metav1.Condition, kind string) *metav1.Condition {
	if !meta.IsStatusConditionFalse(conditions, kind) {
		return nil
	}
	return meta.FindStatusCondition(conditions, kind)
}

type work struct {
	object
	Spec struct {
		SuspendDispatching bool
		Workload           struct{ Manifests []manifest }
	}
	Status struct {
		Conditions       []metav1.Condition
		ManifestStatuses []struct{}
	}
}

// manifest is an object as a member should have it.
type manifest struct {
	object
	Spec struct{ Replicas *int }
}

func (w *work) member() string { return strings.TrimPrefix(w.Namespace, executionPrefix) }

func (w *work) applied() bool { return meta.IsStatusConditionTrue(w.Status.Conditions, "Applied") }

// registration is a Cluster.
type registration struct {
	object
	Spec struct {
		Provider, Region string
		Zones            []string
		Taints           []corev1.Taint
	}
	Status struct {
		Conditions     []metav1.Condition
		APIEnablements []struct {
			GroupVersion string
			Resources    []struct{ Name, Kind string }
		}
		NodeSummary, ResourceSummary json.RawMessage
	}
}

func (r *registration) ready() bool {
	return r != nil && meta.IsStatusConditionTrue(r.Status.Conditions, "Ready")
}

// resourceOf says where the member stores a kind, if it serves it.
func (r *registration) resourceOf(ref clusters.Ref) (journal.Resource, bool) {
	for _, api := range r.Status.APIEnablements {
		for _, resource := range api.Resources {
			if api.GroupVersion == ref.APIVersion && resource.Kind == ref.Kind {
				group := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group
				return journal.ResourceOf(schema.GroupResource{Group: group, Resource: resource.Name}), true
			}
		}
	}
	return "", false
}
