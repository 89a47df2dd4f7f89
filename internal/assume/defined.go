package assume

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/harness/result"
)

// IDOf names an object that is written in a step with the given namespace. Of the kinds that have no
// namespace, it knows those that can be assumed.
func IDOf(object *unstructured.Unstructured, namespace string) result.ObjectID {
	kind := object.GroupVersionKind()
	id := result.ObjectID{Group: kind.Group, Kind: kind.Kind, Name: object.GetName()}
	if !slices.Contains([]string{"Namespace", "PriorityClass", "RuntimeClass", "StorageClass"}, kind.Kind) {
		id.Namespace = cmp.Or(object.GetNamespace(), namespace, "default")
	}
	return id
}

// KindID stands for the definition of a kind, whatever that is named.
func KindID(kind schema.GroupKind) result.ObjectID {
	return result.ObjectID{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: kind.String()}
}

// Defines lists what must not be assumed once the inputs have this object. An ID with no namespace
// covers every namespace.
func Defines(object *unstructured.Unstructured, namespace string) []result.ObjectID {
	id := IDOf(object, namespace)
	ids := []result.ObjectID{id}
	switch id.Kind {
	case "CustomResourceDefinition":
		return []result.ObjectID{KindID(schema.GroupKind{
			Group: text(object.Object, "spec", "group"), Kind: text(object.Object, "spec", "names", "kind"),
		})}
	case "StorageClass":
		if IsDefaultClass(object.GetAnnotations()) {
			ids = append(ids, DefaultClass)
		}
	case "PersistentVolume":
		// Its class is only a name for claims to match, and a provisioner would hide a mismatch.
		ids = append(ids, classID(text(object.Object, "spec", "storageClassName")))
	case "ClusterPolicy", "Policy":
		ids = append(ids, generated(object)...)
	}
	return ids
}

// IsDefaultClass reads the annotations of a StorageClass.
func IsDefaultClass(annotations map[string]string) bool {
	return annotations[defaultClassAnnotation] == "true" || annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true"
}

const defaultClassAnnotation = "storageclass.kubernetes.io/is-default-class"

// generated lists what a Kyverno policy makes. Whether it does is then the scenario's question.
func generated(policy *unstructured.Unstructured) []result.ObjectID {
	var ids []result.ObjectID
	for _, rule := range mapsAt(policy.Object, "spec", "rules") {
		kind := schema.FromAPIVersionAndKind(text(rule, "generate", "apiVersion"), text(rule, "generate", "kind"))
		ids = append(ids, result.ObjectID{Group: kind.Group, Kind: kind.Kind, Name: text(rule, "generate", "name")})
	}
	return ids
}

func text(content map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(content, path...)
	return value
}

// mapsAt lists the maps in a list, uncopied.
func mapsAt(content map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	items, _ := value.([]any)
	var found []map[string]any
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok {
			found = append(found, fields)
		}
	}
	return found
}
