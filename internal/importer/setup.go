package importer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/harness/result"
)

const podSecurityPrefix = "pod-security.kubernetes.io/"

func namespaceOf(meta metav1.ObjectMeta) *unstructured.Unstructured {
	return fixture(&corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: meta})
}

func (r *reader) liveNamespaces(ctx context.Context) (live []*corev1.Namespace) {
	if len(r.namespaces) == 0 {
		return list[corev1.Namespace](ctx, r, resource{"", "namespaces", false, v1})
	}
	for _, name := range r.namespaces {
		item, err := r.client.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Get(ctx, name, metav1.GetOptions{})
		meta := metav1.ObjectMeta{Name: name}
		switch {
		case err == nil:
			meta.Labels = item.GetLabels()
		case apierrors.IsNotFound(err):
			r.err = cmp.Or(r.err, fmt.Errorf("%w: %s", ErrNoNamespace, name))
		case apierrors.IsForbidden(err):
			r.gap("could not read the labels of namespace %s: forbidden", name)
		default:
			r.err = cmp.Or(r.err, err)
		}
		live = append(live, &corev1.Namespace{ObjectMeta: meta})
	}
	return live
}

// readNamespaces holds the Pod Security labels back with the policies. It also makes the service
// accounts that workloads name, with nothing in them.
func (r *reader) readNamespaces(ctx context.Context) {
	namespaces, accounts := map[string]metav1.ObjectMeta{}, map[string]*unstructured.Unstructured{}
	for _, w := range r.workloads {
		namespace, account := w.object.GetNamespace(), w.pod.Spec.ServiceAccountName
		namespaces[namespace] = metav1.ObjectMeta{Name: namespace}
		if account != "" && account != "default" {
			accounts[namespace+"/"+account] = fixture(&corev1.ServiceAccount{
				TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: account},
			})
		}
	}
	for _, namespace := range r.liveNamespaces(ctx) {
		// Karmada makes these for its members.
		if !strings.HasPrefix(namespace.Name, "karmada-es-") {
			namespaces[namespace.Name] = scrubMeta(namespace)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(namespaces)) {
		meta := namespaces[name]
		open := *meta.DeepCopy()
		maps.DeleteFunc(open.Labels, func(key, _ string) bool { return strings.HasPrefix(key, podSecurityPrefix) })
		r.setup = append(r.setup, namespaceOf(open))
		if len(open.Labels) < len(meta.Labels) {
			r.policies = append(r.policies, namespaceOf(meta))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(accounts)) {
		r.setup = append(r.setup, accounts[key])
	}
}

func (r *reader) readClasses(ctx context.Context) {
	for _, class := range list[schedulingv1.PriorityClass](ctx, r, resource{schedulingv1.GroupName, "priorityclasses", false, v1}) {
		if !strings.HasPrefix(class.Name, "system-") {
			r.setup = append(r.setup, fixture(&schedulingv1.PriorityClass{
				TypeMeta:         class.TypeMeta,
				ObjectMeta:       scrubMeta(class),
				Value:            class.Value,
				GlobalDefault:    class.GlobalDefault,
				PreemptionPolicy: class.PreemptionPolicy,
			}))
		}
	}
	for _, class := range list[nodev1.RuntimeClass](ctx, r, resource{nodev1.GroupName, "runtimeclasses", false, v1}) {
		r.setup = append(r.setup, fixture(&nodev1.RuntimeClass{
			TypeMeta: class.TypeMeta, ObjectMeta: scrubMeta(class), Handler: class.Handler, Overhead: class.Overhead, Scheduling: class.Scheduling,
		}))
	}
}

// readStorage keeps where each volume can be reached from, and nothing of what backs it.
func (r *reader) readStorage(ctx context.Context) {
	for _, class := range list[storagev1.StorageClass](ctx, r, resource{storagev1.GroupName, "storageclasses", false, v1}) {
		r.setup = append(r.setup, fixture(&storagev1.StorageClass{
			TypeMeta: class.TypeMeta, ObjectMeta: scrubMeta(class), Provisioner: class.Provisioner,
			VolumeBindingMode: class.VolumeBindingMode, AllowedTopologies: class.AllowedTopologies,
		}))
	}
	claims := list[corev1.PersistentVolumeClaim](ctx, r, resource{"", "persistentvolumeclaims", true, v1})
	// The claim of an ephemeral volume is made again with its Pod.
	claims = slices.DeleteFunc(claims, func(claim *corev1.PersistentVolumeClaim) bool {
		owner := metav1.GetControllerOfNoCopy(claim)
		return owner != nil && owner.Kind == "Pod"
	})
	bound, copied := map[string]bool{}, map[string]bool{}
	for _, claim := range claims {
		bound[claim.Spec.VolumeName] = true
	}
	for _, volume := range list[corev1.PersistentVolume](ctx, r, resource{"", "persistentvolumes", false, v1}) {
		if !bound[volume.Name] && volume.Spec.ClaimRef != nil {
			continue
		}
		clean := &corev1.PersistentVolume{TypeMeta: volume.TypeMeta, ObjectMeta: scrubMeta(volume), Spec: corev1.PersistentVolumeSpec{
			Capacity: volume.Spec.Capacity, AccessModes: volume.Spec.AccessModes, VolumeMode: volume.Spec.VolumeMode,
			StorageClassName: volume.Spec.StorageClassName, NodeAffinity: volume.Spec.NodeAffinity,
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/var/lib/landfall/" + volume.Name}},
		}}
		if claim := volume.Spec.ClaimRef; claim != nil {
			clean.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name}
		}
		r.setup, copied[volume.Name] = append(r.setup, fixture(clean)), true
	}
	for _, claim := range claims {
		clean := &corev1.PersistentVolumeClaim{TypeMeta: claim.TypeMeta, ObjectMeta: scrubMeta(claim), Spec: scrubClaim(&claim.Spec)}
		if name := clean.Spec.VolumeName; name != "" && !copied[name] {
			r.gap("claims whose volumes could not be read are unbound here, and so are free of their zones")
			clean.Spec.VolumeName = ""
		}
		r.setup = append(r.setup, fixture(clean))
	}
}

func (r *reader) readBudgets(ctx context.Context) {
	for _, budget := range list[policyv1.PodDisruptionBudget](ctx, r, resource{policyv1.GroupName, "poddisruptionbudgets", true, v1}) {
		r.setup = append(
			r.setup,
			fixture(&policyv1.PodDisruptionBudget{TypeMeta: budget.TypeMeta, ObjectMeta: scrubMeta(budget), Spec: budget.Spec}),
		)
	}
}

// readAutoscalers takes those of the workloads that were read. Of their metrics it keeps the ones
// on resources, as the others may hold a query or an address.
func (r *reader) readAutoscalers(ctx context.Context) {
	of := resource{autoscalingv2.GroupName, "horizontalpodautoscalers", true, []string{"v2"}}
	for _, live := range list[autoscalingv2.HorizontalPodAutoscaler](ctx, r, of) {
		clean := &autoscalingv2.HorizontalPodAutoscaler{
			TypeMeta:   live.TypeMeta,
			ObjectMeta: scrubMeta(live),
			Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
				ScaleTargetRef: live.Spec.ScaleTargetRef,
				MinReplicas:    new(max(1, ptr.Deref(live.Spec.MinReplicas, 1))),
				MaxReplicas:    live.Spec.MaxReplicas,
				Behavior:       live.Spec.Behavior,
			},
		}
		for _, metric := range live.Spec.Metrics {
			if metric.Resource != nil || metric.ContainerResource != nil {
				clean.Spec.Metrics = append(clean.Spec.Metrics, metric)
			}
		}
		object, target := fixture(clean), live.Spec.ScaleTargetRef
		group := schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).Group
		id := result.ObjectID{Group: group, Kind: target.Kind, Namespace: live.Namespace, Name: target.Name}
		if !slices.ContainsFunc(r.workloads, func(w *liveWorkload) bool { return idOf(w.object) == id }) {
			r.gap("%s is left out, as its target is", idOf(object))
			continue
		}
		if len(clean.Spec.Metrics) < len(live.Spec.Metrics) {
			r.gap("%s keeps only its metrics of resources, and so cannot scale to zero", idOf(object))
		}
		r.autoscalers = append(r.autoscalers, object)
	}
}
