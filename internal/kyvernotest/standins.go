package kyvernotest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/assume"
	"github.com/landfall/landfall/internal/builtin"
)

func newObject(apiVersion, kind, namespace, name string, fields map[string]any) scenario.Object {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	maps.Copy(object.Object, fields)
	object.SetNamespace(namespace)
	object.SetName(name)
	return scenario.Object{Unstructured: object}
}

func isKind(object scenario.Object, group, kind string) bool {
	return object.GroupVersionKind().GroupKind() == schema.GroupKind{Group: group, Kind: kind}
}

func isDefinition(object scenario.Object) bool {
	return isKind(object, "apiextensions.k8s.io", "CustomResourceDefinition")
}

func isNamespace(object scenario.Object) bool { return isKind(object, "", "Namespace") }

// customKinds has the versions of each kind that the test uses and Kubernetes itself does not have.
func (t *test) customKinds() map[schema.GroupKind]sets.Set[string] {
	kinds := map[schema.GroupKind]sets.Set[string]{}
	add := func(kind schema.GroupVersionKind) {
		if strings.Contains(kind.Group, ".") && !strings.ContainsAny(kind.Group+kind.Kind, "*?{") && !builtin.Scheme().IsGroupRegistered(kind.Group) {
			if strings.ContainsAny(kind.Version, "*?{") {
				kind.Version = "v1"
			}
			kinds[kind.GroupKind()] = sets.New(kind.Version).Union(kinds[kind.GroupKind()])
		}
	}
	for _, object := range t.Fixtures() {
		add(object.GroupVersionKind())
	}
	for _, p := range t.policies {
		for _, r := range p.spec.Rules {
			add(schema.FromAPIVersionAndKind(r.Generate.APIVersion, r.Generate.Kind))
			for _, selector := range r.kinds() {
				if parts := strings.Split(selector, "/"); len(parts) > 2 {
					add(schema.GroupVersionKind{Group: parts[0], Version: parts[1], Kind: parts[2]})
				}
			}
		}
	}
	return kinds
}

func (r rule) kinds() (selectors []string) {
	for _, f := range slices.Concat(r.Match.Any, r.Match.All, []filter{r.Match.filter}) {
		selectors = append(selectors, f.Resources.Kinds...)
	}
	return selectors
}

// definition is a CRD that takes any content. It has namespaces, as an unknown kind has for Kyverno's CLI.
func (t *test) definition(kind schema.GroupKind, versions sets.Set[string]) scenario.Object {
	return scenario.Object{Unstructured: assume.Definition(kind, t.pluralOf(kind), sets.List(versions))}
}

// pluralOf prefers the spelling of a CEL policy, which matches by plural.
func (t *test) pluralOf(kind schema.GroupKind) string {
	guess, singular := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	for _, p := range t.policies {
		for _, r := range p.spec.MatchConstraints.ResourceRules {
			for _, ending := range []string{"", "s", "es"} {
				if plural := singular.Resource + ending; slices.Contains(r.APIGroups, kind.Group) && slices.Contains(r.Resources, plural) {
					return plural
				}
			}
		}
	}
	return guess.Resource
}

// needsOf lists what the API server wants to find before it admits the object.
func needsOf(object scenario.Object, namespace string) (needs []scenario.Object) {
	if namespace != "" {
		needs = append(needs, newObject("v1", "Namespace", "", namespace, nil))
	}
	if !isKind(object, "", "Pod") {
		return needs
	}
	spec, _ := object.Object["spec"].(map[string]any)
	text := func(field string) string {
		value, _ := spec[field].(string)
		return value
	}
	needs = append(needs, newObject("v1", "ServiceAccount", namespace, cmp.Or(text("serviceAccountName"), text("serviceAccount"), "default"), nil))
	// A Pod that states what its class sets must agree with it.
	if class := text("priorityClassName"); class != "" {
		priority, _ := spec["priority"].(int64)
		needs = append(needs, newObject("scheduling.k8s.io/v1", "PriorityClass", "", class, map[string]any{"value": priority, "preemptionPolicy": spec["preemptionPolicy"]}))
	}
	if class := text("runtimeClassName"); class != "" {
		fields := map[string]any{"handler": "stand-in"}
		if spec["overhead"] != nil {
			fields["overhead"] = map[string]any{"podFixed": spec["overhead"]}
		}
		needs = append(needs, newObject("node.k8s.io/v1", "RuntimeClass", "", class, fields))
	}
	return needs
}

// permission lets Kyverno do anything. Its CLI asks for none, so no test file states the roles that its policies need.
func permission() scenario.Object {
	// Kyverno asks about each account by its name alone, so a binding to their group would not do.
	var accounts []any
	for _, controller := range []string{"admission", "background", "reports"} {
		accounts = append(accounts, map[string]any{"kind": "ServiceAccount", "namespace": "kyverno", "name": "kyverno-" + controller + "-controller"})
	}
	return newObject(rbacv1.GroupName+"/v1", "ClusterRoleBinding", "", "landfall:kyverno", map[string]any{
		"roleRef":  map[string]any{"apiGroup": rbacv1.GroupName, "kind": "ClusterRole", "name": "cluster-admin"},
		"subjects": accounts,
	})
}

// name is empty if the default user will do.
func (u userInfo) name() string {
	if len(u.Roles)+len(u.ClusterRoles)+len(u.UserInfo.Groups)+len(u.UserInfo.Extra) > 0 {
		return cmp.Or(u.UserInfo.Username, "landfall")
	}
	return u.UserInfo.Username
}

// bindings give the user the roles that the file states. Kyverno reads a user's roles from bindings alone.
func (u userInfo) bindings() (bindings []scenario.Object) {
	const group = "rbac.authorization.k8s.io"
	bind := func(kind, namespace, role string) {
		bindings = append(bindings, newObject(group+"/v1", kind+"Binding", namespace, "landfall:"+role, map[string]any{
			"roleRef":  map[string]any{"apiGroup": group, "kind": kind, "name": role},
			"subjects": []any{map[string]any{"apiGroup": group, "kind": "User", "name": u.name()}},
		}))
	}
	for _, role := range u.ClusterRoles {
		bind("ClusterRole", "", role)
	}
	for _, role := range u.Roles {
		namespace, name, _ := strings.Cut(role, ":")
		bind("Role", namespace, name)
	}
	return bindings
}
