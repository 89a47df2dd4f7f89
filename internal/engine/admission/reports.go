package admission

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/kyvernoapi"
)

// Store is what a cluster holds.
type Store interface {
	Objects(resource schema.GroupResource) []metav1.Object
}

// entry is a result as Kyverno writes it.
type entry struct {
	Source  string `json:"source"`
	Policy  string `json:"policy"`
	Rule    string `json:"rule"`
	Result  string `json:"result"`
	Message string `json:"message"`
	// Properties has the target of a rule that mutates other objects than the one reported on.
	Properties map[string]string `json:"properties"`
}

// report is a PolicyReport, with its results at the top, or an EphemeralReport.
type report struct {
	metav1.ObjectMeta `json:"metadata"`
	Results           []entry `json:"results"`
	Spec              struct {
		Results []entry `json:"results"`
	} `json:"spec"`
}

// Reports returns what the cluster's PolicyReports hold once Kyverno has gathered all its
// EphemeralReports into them: for each object that exists, the latest result of each rule that
// exists. resourceOf finds where a kind is stored, and returns nothing for one that is not served.
func Reports(store Store, resourceOf func(schema.GroupVersionKind) (schema.GroupResource, error)) ([]result.PolicyResult, error) {
	reports, err := reportsInOrder(store)
	if err != nil {
		return nil, err
	}
	type key struct {
		object               result.ObjectID
		source, policy, rule string
	}
	latest, rules := map[key]result.PolicyResult{}, storedRules(store)
	stored := map[schema.GroupVersionKind]map[types.NamespacedName]types.UID{}
	for _, r := range reports {
		kind, name, uid := r.subject()
		if stored[kind] == nil {
			resource, err := resourceOf(kind)
			if err != nil {
				return nil, err
			}
			stored[kind] = map[types.NamespacedName]types.UID{}
			for _, object := range store.Objects(resource) {
				stored[kind][types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}] = object.GetUID()
			}
		}
		// An object has no UID yet when it is mutated.
		if present, exists := stored[kind][name]; !exists || uid != "" && uid != present {
			continue
		}
		id := result.ObjectID{Group: kind.Group, Kind: kind.Kind, Namespace: name.Namespace, Name: name.Name}
		for _, e := range append(r.Results, r.Spec.Results...) {
			k := key{object: id, source: e.Source, policy: e.Policy}
			if e.Source == ruleSource {
				k.rule = e.Rule
			}
			if rules[[2]string{k.policy, k.rule}] {
				latest[k] = result.PolicyResult{Object: id, Policy: e.Policy, Rule: e.Rule, Result: e.Result, Message: e.Message}
			}
		}
	}
	return slices.SortedFunc(maps.Values(latest), func(a, b result.PolicyResult) int {
		return cmp.Or(strings.Compare(a.Object.String(), b.Object.String()), strings.Compare(a.Policy, b.Policy),
			strings.Compare(a.Rule, b.Rule), strings.Compare(a.Message, b.Message))
	}), nil
}

// ruleSource marks the results of a Policy or ClusterPolicy. Any other kind has one result an object.
const ruleSource = "kyverno"

// reportsInOrder has the gathered reports first, and then the rest from old to new.
func reportsInOrder(store Store) (reports []report, err error) {
	for _, resource := range kyvernoapi.Reports {
		for _, object := range store.Objects(resource) {
			var r report
			if content, ok := object.(*unstructured.Unstructured); ok {
				if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content.Object, &r); err != nil {
					return nil, err
				}
			}
			if resource.Group == kyvernoapi.ReportGroup {
				r.ResourceVersion = ""
			}
			reports = append(reports, r)
		}
	}
	slices.SortStableFunc(reports, func(a, b report) int { return cmp.Compare(a.revision(), b.revision()) })
	return reports, nil
}

func (r report) revision() int64 {
	revision, _ := strconv.ParseInt(r.ResourceVersion, 10, 64)
	return revision
}

func (r report) subject() (schema.GroupVersionKind, types.NamespacedName, types.UID) {
	if len(r.OwnerReferences) > 0 {
		owner := r.OwnerReferences[0]
		return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind), types.NamespacedName{Namespace: r.Namespace, Name: owner.Name}, owner.UID
	}
	const prefix = "audit.kyverno.io/resource."
	return schema.GroupVersionKind{Group: r.Labels[prefix+"group"], Version: r.Labels[prefix+"version"], Kind: r.Labels[prefix+"kind"]},
		types.NamespacedName{Namespace: r.Namespace, Name: r.Annotations[prefix+"name"]}, types.UID(r.Labels[prefix+"uid"])
}

// storedRules has each policy with each of its rules, or with none if its kind has no rules.
func storedRules(store Store) map[[2]string]bool {
	rules := map[[2]string]bool{}
	for _, resource := range kyvernoapi.Policies {
		for _, policy := range store.Objects(resource) {
			name := strings.TrimPrefix(policy.GetNamespace()+"/"+policy.GetName(), "/")
			for _, rule := range kyvernoapi.RuleNames(policy) {
				rules[[2]string{name, rule}] = true
			}
		}
	}
	return rules
}
