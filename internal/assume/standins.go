package assume

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/internal/builtin"
)

// Assumption is the one that covers the need.
func (n Need) Assumption() clusters.Assumption {
	switch n.ID.Kind {
	case "Namespace":
		return clusters.AssumeNamespaces
	case "StorageClass":
		return clusters.AssumeStorageClass
	}
	return clusters.AssumeReferences
}

// Resource is that of the needed object.
func (n Need) Resource() schema.GroupResource {
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Group: n.ID.Group, Version: "v1", Kind: n.ID.Kind})
	return plural.GroupResource()
}

// Possible reports whether any cluster could have the object.
func (n Need) Possible() bool {
	if n.ID.Kind == "Namespace" {
		return len(validation.IsDNS1123Label(n.ID.Name)) == 0
	}
	reserved := n.ID.Kind == "PriorityClass" && strings.HasPrefix(n.ID.Name, "system-")
	return !reserved && len(validation.IsDNS1123Subdomain(n.ID.Name)) == 0
}

// StandIn is the least object that meets the need, as the API server would store it.
func (n Need) StandIn() metav1.Object {
	name := metav1.ObjectMeta{Namespace: n.ID.Namespace, Name: n.ID.Name}
	switch n.ID.Kind {
	case "Namespace":
		name.Labels = map[string]string{corev1.LabelMetadataName: name.Name}
		return &corev1.Namespace{
			ObjectMeta: name,
			Spec:       corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{corev1.FinalizerKubernetes}},
			Status:     corev1.NamespaceStatus{Phase: corev1.NamespaceActive},
		}
	case "Secret":
		return &corev1.Secret{ObjectMeta: name, Type: corev1.SecretTypeOpaque, Data: withKeys(n.Keys, []byte("-"))}
	case "ConfigMap":
		return &corev1.ConfigMap{ObjectMeta: name, Data: withKeys(n.Keys, "-")}
	case "ServiceAccount":
		return &corev1.ServiceAccount{ObjectMeta: name}
	case "PriorityClass":
		return &schedulingv1.PriorityClass{ObjectMeta: name, PreemptionPolicy: new(corev1.PreemptLowerPriority)}
	case "RuntimeClass":
		return &nodev1.RuntimeClass{ObjectMeta: name, Handler: "assumed"}
	}
	if n.ID == DefaultClass {
		name.Annotations = map[string]string{defaultClassAnnotation: "true"}
	}
	return &storagev1.StorageClass{
		ObjectMeta: name, Provisioner: "assumed.landfall.test", AllowVolumeExpansion: new(true),
		ReclaimPolicy: new(corev1.PersistentVolumeReclaimDelete), VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
}

func withKeys[T any](keys []string, value T) map[string]T {
	data := map[string]T{}
	for _, key := range keys {
		data[key] = value
	}
	return data
}

// IsCustom reports whether a group is one that only a CRD could bring. A kind that Kubernetes,
// Kyverno or Karmada lacks in a group of its own is a mistake, or an API that was removed.
func IsCustom(group string) bool {
	isAddOn := strings.HasSuffix(group, "kyverno.io") || strings.HasSuffix(group, ".karmada.io")
	return !IsBuiltIn(group) && !isAddOn
}

// IsBuiltIn reports whether a group is, or once was, Kubernetes' own.
func IsBuiltIn(group string) bool {
	servers := group == "apiextensions.k8s.io" || group == "apiregistration.k8s.io"
	return servers || builtin.Scheme().IsGroupRegistered(group) || !strings.Contains(group, ".")
}

// Definition is a CRD that takes any content, in a namespace. The first version is the stored one.
func Definition(kind schema.GroupKind, plural string, versions []string) *unstructured.Unstructured {
	served := make([]any, len(versions))
	for i, version := range versions {
		served[i] = map[string]any{
			"name": version, "served": true, "storage": i == 0,
			"schema": map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
		}
	}
	definition := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"spec": map[string]any{
			"group": kind.Group, "scope": "Namespaced", "names": map[string]any{"kind": kind.Kind, "plural": plural}, "versions": served,
		},
	}}
	definition.SetName(plural + "." + kind.Group)
	// The API server wants this of a group that ends in k8s.io.
	definition.SetAnnotations(map[string]string{"api-approved.kubernetes.io": "unapproved, a stand-in"})
	return definition
}

// Plural guesses the name of a kind's resource.
func Plural(kind string) string {
	name := strings.ToLower(kind)
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
	}
	switch {
	case endsIn("s", "x", "ch", "sh"):
		return name + "es"
	case endsIn("y") && !endsIn("ay", "ey", "oy"):
		return strings.TrimSuffix(name, "y") + "ies"
	}
	return name + "s"
}
