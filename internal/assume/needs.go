// Package assume knows what manifests take for granted of a cluster, and makes the objects that
// stand in for it. Its functions are pure.
package assume

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// Need is an object that another cannot do without.
type Need struct {
	ID result.ObjectID
	// Keys are those that a Secret or a ConfigMap must have.
	Keys []string
}

// DefaultClass stands for whichever StorageClass is the default.
var DefaultClass = classID("assumed-default")

func classID(name string) result.ObjectID {
	return result.ObjectID{Group: "storage.k8s.io", Kind: "StorageClass", Name: name}
}

// NamespaceID names a namespace as an object.
func NamespaceID(name string) result.ObjectID { return result.ObjectID{Kind: "Namespace", Name: name} }

// NeedsOf lists what a workload's Pods or a claim need, in the given namespace.
func NeedsOf(object *unstructured.Unstructured, namespace string) []Need {
	id := IDOf(object, namespace)
	n := needs{namespace: namespace}
	if id.Group == "" && id.Kind == "PersistentVolumeClaim" {
		n.claim(typed[corev1.PersistentVolumeClaim](object.Object))
	}
	// A CronJob starts no Pod here.
	if !workload.Is(id) || id.Kind == "CronJob" {
		return n.list
	}
	kind, _ := workload.KindNamed(id.Kind)
	n.pod(typed[corev1.PodSpec](object.Object, kind.PodSpec()...))
	claims, _, _ := unstructured.NestedSlice(object.Object, "spec", "volumeClaimTemplates")
	for _, claim := range claims {
		fields, _ := claim.(map[string]any)
		n.claim(typed[corev1.PersistentVolumeClaim](fields))
	}
	return n.list
}

// NeedsOfPod is [NeedsOf] for a stored Pod, which has what admission added.
func NeedsOfPod(pod *corev1.Pod) []Need {
	n := needs{namespace: pod.Namespace}
	n.pod(&pod.Spec)
	return n.list
}

// typed reads as much as it can. What is malformed is for the API server to refuse.
func typed[T any](content map[string]any, path ...string) *T {
	value := new(T)
	part, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	fields, _ := part.(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, value)
	return value
}

type needs struct {
	namespace string
	list      []Need
}

func (n *needs) add(id result.ObjectID, keys ...string) {
	if id.Name != "" {
		n.list = append(n.list, Need{ID: id, Keys: keys})
	}
}

func (n *needs) secret(name string, optional *bool, keys ...string) {
	if !ptr.Deref(optional, false) {
		n.add(result.ObjectID{Kind: "Secret", Namespace: n.namespace, Name: name}, keys...)
	}
}

func (n *needs) configMap(name string, optional *bool, keys ...string) {
	// A controller puts this one in every namespace.
	if !ptr.Deref(optional, false) && name != "kube-root-ca.crt" {
		n.add(result.ObjectID{Kind: "ConfigMap", Namespace: n.namespace, Name: name}, keys...)
	}
}

func (n *needs) pod(spec *corev1.PodSpec) {
	account := cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount) //nolint:staticcheck // Manifests still use it.
	if account != "default" {
		n.add(result.ObjectID{Kind: "ServiceAccount", Namespace: n.namespace, Name: account})
	}
	n.add(result.ObjectID{Group: "scheduling.k8s.io", Kind: "PriorityClass", Name: spec.PriorityClassName})
	n.add(result.ObjectID{Group: "node.k8s.io", Kind: "RuntimeClass", Name: ptr.Deref(spec.RuntimeClassName, "")})
	for i := range spec.InitContainers {
		n.container(&spec.InitContainers[i])
	}
	for i := range spec.Containers {
		n.container(&spec.Containers[i])
	}
	for i := range spec.Volumes {
		n.volume(&spec.Volumes[i])
	}
}

func (n *needs) container(container *corev1.Container) {
	for _, source := range container.EnvFrom {
		if ref := source.SecretRef; ref != nil {
			n.secret(ref.Name, ref.Optional)
		}
		if ref := source.ConfigMapRef; ref != nil {
			n.configMap(ref.Name, ref.Optional)
		}
	}
	for _, variable := range container.Env {
		source := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if ref := source.SecretKeyRef; ref != nil {
			n.secret(ref.Name, ref.Optional, ref.Key)
		}
		if ref := source.ConfigMapKeyRef; ref != nil {
			n.configMap(ref.Name, ref.Optional, ref.Key)
		}
	}
}

func (n *needs) volume(volume *corev1.Volume) {
	switch {
	case volume.Secret != nil:
		n.secret(volume.Secret.SecretName, volume.Secret.Optional, keysOf(volume.Secret.Items)...)
	case volume.ConfigMap != nil:
		n.configMap(volume.ConfigMap.Name, volume.ConfigMap.Optional, keysOf(volume.ConfigMap.Items)...)
	case volume.CSI != nil && volume.CSI.NodePublishSecretRef != nil:
		n.secret(volume.CSI.NodePublishSecretRef.Name, nil)
	case volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil:
		n.claim(&corev1.PersistentVolumeClaim{Spec: volume.Ephemeral.VolumeClaimTemplate.Spec})
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if ref := source.Secret; ref != nil {
				n.secret(ref.Name, ref.Optional, keysOf(ref.Items)...)
			}
			if ref := source.ConfigMap; ref != nil {
				n.configMap(ref.Name, ref.Optional, keysOf(ref.Items)...)
			}
		}
	}
}

func keysOf(items []corev1.KeyToPath) []string {
	keys := make([]string, len(items))
	for i, item := range items {
		keys[i] = item.Key
	}
	return keys
}

func (n *needs) claim(claim *corev1.PersistentVolumeClaim) {
	class, annotated := claim.Annotations[corev1.BetaStorageClassAnnotation]
	switch {
	case claim.Spec.VolumeName != "":
	case annotated:
		n.add(classID(class))
	default:
		n.add(classID(ptr.Deref(claim.Spec.StorageClassName, DefaultClass.Name)))
	}
}
