package kyvernotest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// field is the path to a single value. Each step ends in a NUL, since keys have dots in them.
type field string

func (f field) String() string {
	return strings.TrimPrefix(strings.ReplaceAll(string(f), "\x00", ""), ".")
}

// ancestry lists the paths from the outermost down to the field's own.
func (f field) ancestry() (paths []string) {
	for i, c := range f {
		if c == 0 {
			paths = append(paths, f[:i].String())
		}
	}
	return paths
}

// fields has an object's single values as JSON. Empty maps and lists leave no trace, as in Kyverno's CLI.
type fields map[field]string

func fieldsOf(object *unstructured.Unstructured) fields {
	all := fields{}
	for key, value := range object.Object {
		if key != "status" {
			all.add(field("."+key+"\x00"), value)
		}
	}
	maps.DeleteFunc(all, func(f field, _ string) bool {
		outer := f.ancestry()
		return len(outer) > 1 && slices.Contains(bookkeeping, outer[1])
	})
	return all
}

var bookkeeping = []string{"metadata.uid", "metadata.resourceVersion", "metadata.generation", "metadata.creationTimestamp", "metadata.managedFields"}

func (all fields) add(at field, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range value {
			all.add(at+field("."+key+"\x00"), inner)
		}
	case []any:
		for i, inner := range value {
			all.add(at+field(fmt.Sprintf("[%d]\x00", i)), inner)
		}
	default:
		text, _ := json.Marshal(value)
		all[at] = string(text)
	}
}

// assigned are the endings of fields that differ each time an object is stored.
var assigned = []string{
	"].uid", "controller-uid", "job-name", "kubernetes.io/metadata.name", "deployment.kubernetes.io/revision",
	"spec.clusterIP", "spec.clusterIPs[0]", "spec.healthCheckNodePort", ".nodePort",
}

func (f field) isAssigned() bool {
	return slices.ContainsFunc(assigned, func(ending string) bool { return strings.HasSuffix(f.String(), ending) })
}

// authored is the fields of an object without those that a cluster adds in a way of its own each
// time. Of a generated object it also leaves out Kyverno's labels, as its CLI does.
func authored(object *unstructured.Unstructured, generated bool) fields {
	object = object.DeepCopy()
	if object.GetKind() == "Pod" {
		dropInjected(object.Object["spec"])
	}
	all := fieldsOf(object)
	maps.DeleteFunc(all, func(f field, _ string) bool {
		label, isLabel := strings.CutPrefix(f.String(), "metadata.labels.")
		return f.isAssigned() || generated && isLabel && (strings.HasPrefix(label, "generate.kyverno.io/") || label == "app.kubernetes.io/managed-by")
	})
	return all
}

// dropInjected removes the list items that admission adds to every Pod before a policy adds its
// own: the token's volume, which has a random name, and the tolerations of a node in trouble.
func dropInjected(value any) {
	fields, _ := value.(map[string]any)
	for key, inner := range fields {
		items, isList := inner.([]any)
		if !isList {
			continue
		}
		items = slices.DeleteFunc(items, func(item any) bool {
			dropInjected(item)
			fields, _ := item.(map[string]any)
			name, _ := fields["name"].(string)
			return strings.HasPrefix(name, "kube-api-access-") ||
				(fields["key"] == "node.kubernetes.io/not-ready" || fields["key"] == "node.kubernetes.io/unreachable") && fields["tolerationSeconds"] == int64(300)
		})
		fields[key] = items
	}
}
