package admission

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/harness/result"
)

// Work is a copy of an object as Karmada sends it to one member.
type Work struct {
	Member   string
	Object   result.ObjectID
	Manifest json.RawMessage
	// Overrides are the rules of override policies that were applied to it.
	Overrides []result.Rule
}

// convert reads a stored object of any type into another.
func convert[T any](object metav1.Object, into *T) error {
	content, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

// Works reads those of a Karmada control plane.
func Works(hub Store) ([]Work, error) {
	var works []Work
	for _, stored := range hub.Objects(schema.GroupResource{Group: "work.karmada.io", Resource: "works"}) {
		var work struct {
			Spec struct {
				Workload struct{ Manifests []json.RawMessage }
			}
		}
		if err := convert(stored, &work); err != nil {
			return nil, err
		}
		for _, manifest := range work.Spec.Workload.Manifests {
			var head metav1.PartialObjectMetadata
			if err := json.Unmarshal(manifest, &head); err != nil {
				return nil, err
			}
			works = append(works, Work{
				Member: strings.TrimPrefix(stored.GetNamespace(), "karmada-es-"), Manifest: manifest,
				Object: result.ObjectID{Group: head.GroupVersionKind().Group, Kind: head.Kind, Namespace: head.Namespace, Name: head.Name},
				Overrides: slices.Concat(
					overrides(hub, "clusteroverridepolicy", "", stored.GetAnnotations()["policy.karmada.io/applied-cluster-overrides"]),
					overrides(hub, "overridepolicy", head.Namespace, stored.GetAnnotations()["policy.karmada.io/applied-overrides"]),
				),
			})
		}
	}
	return works, nil
}

// overrides reads Karmada's record on a Work. A rule has no name, so it is found by what it does.
func overrides(hub Store, kind, namespace, annotation string) []result.Rule {
	type rule struct {
		PolicyName string
		Overriders map[string]any
	}
	var applied []rule
	_ = json.Unmarshal([]byte(cmp.Or(annotation, "[]")), &applied) // Karmada wrote it.
	var rules []result.Rule
	for _, a := range applied {
		found := result.Rule{Policy: result.ObjectID{Kind: kind, Namespace: namespace, Name: a.PolicyName}.String()}
		for _, stored := range hub.Objects(schema.GroupResource{Group: "policy.karmada.io", Resource: strings.TrimSuffix(kind, "y") + "ies"}) {
			var policy struct {
				Spec struct{ OverrideRules []rule }
			}
			if stored.GetName() != a.PolicyName || stored.GetNamespace() != namespace || convert(stored, &policy) != nil {
				continue
			}
			var alike []string
			for i, r := range policy.Spec.OverrideRules {
				if reflect.DeepEqual(r.Overriders, a.Overriders) {
					alike = append(alike, fmt.Sprintf("overrideRules[%d]", i))
				}
			}
			found.Rule = strings.Join(alike, " or ")
		}
		rules = append(rules, found)
	}
	return slices.Compact(rules)
}

// Admitted compares a copy as a member stored it with the copy that Karmada sent.
func (w Work) Admitted(stored []byte) []result.Mutation {
	return slices.DeleteFunc(compare(w.Object.Kind, w.Manifest, stored), func(m result.Mutation) bool { return upkeep.MatchString(m.Path) })
}

// Overridden compares the copy with its template. A member's share of the replicas is no override.
func (w Work) Overridden(template []byte, share *int) []result.Mutation {
	return slices.DeleteFunc(Changes(w.Object.Kind, template, w.Manifest), func(m result.Mutation) bool {
		divided := m.Path == "spec.replicas" || m.Path == "spec.parallelism" || m.Path == "spec.completions"
		return divided && share != nil && string(m.After) == fmt.Sprint(*share)
	})
}
