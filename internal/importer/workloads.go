package importer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// liveWorkload is something that makes Pods, or a Pod that nothing imported makes.
type liveWorkload struct {
	object *unstructured.Unstructured
	pod    corev1.PodTemplateSpec
	// nodes has the node of each of its Pods in the live cluster, and pending counts those with none.
	nodes   map[string]string
	pending int
	// since and revision give the order in which workloads asked for room.
	since    time.Time
	revision string
}

func idOf(object *unstructured.Unstructured) result.ObjectID {
	return result.ObjectID{
		Group:     object.GroupVersionKind().Group,
		Kind:      object.GetKind(),
		Namespace: object.GetNamespace(),
		Name:      object.GetName(),
	}
}

// census finds the Pods of each workload.
type census struct {
	*reader
	// pods are by the UID of their Deployment, or else of their controller or their own.
	pods map[types.UID][]*corev1.Pod
}

func (r *reader) readWorkloads(ctx context.Context) {
	apps := func(name string) resource { return resource{appsv1.GroupName, name, true, v1} }
	c := census{reader: r, pods: map[types.UID][]*corev1.Pod{}}
	sets, deployments := list[appsv1.ReplicaSet](ctx, r, apps("replicasets")), map[types.UID]types.UID{}
	for _, set := range sets {
		if owner := metav1.GetControllerOfNoCopy(set); owner != nil && owner.Kind == "Deployment" {
			deployments[set.UID] = owner.UID
		}
	}
	pods := slices.DeleteFunc(list[corev1.Pod](ctx, r, resource{"", "pods", true, v1}), func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	})
	for _, pod := range pods {
		key := pod.UID
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
			key = cmp.Or(deployments[owner.UID], owner.UID)
		}
		c.pods[key] = append(c.pods[key], pod)
	}

	for _, w := range list[appsv1.Deployment](ctx, r, apps("deployments")) {
		c.add(w, &w.Spec.Template, &appsv1.Deployment{TypeMeta: w.TypeMeta, ObjectMeta: scrubMeta(w), Spec: appsv1.DeploymentSpec{
			Replicas: w.Spec.Replicas, Selector: w.Spec.Selector, Strategy: w.Spec.Strategy,
		}})
	}
	for _, w := range list[appsv1.StatefulSet](ctx, r, apps("statefulsets")) {
		clean := &appsv1.StatefulSet{TypeMeta: w.TypeMeta, ObjectMeta: scrubMeta(w), Spec: appsv1.StatefulSetSpec{
			Replicas: w.Spec.Replicas, Selector: w.Spec.Selector, ServiceName: w.Spec.ServiceName, Ordinals: w.Spec.Ordinals,
			PodManagementPolicy: w.Spec.PodManagementPolicy, UpdateStrategy: w.Spec.UpdateStrategy,
		}}
		for _, claim := range w.Spec.VolumeClaimTemplates {
			clean.Spec.VolumeClaimTemplates = append(
				clean.Spec.VolumeClaimTemplates,
				corev1.PersistentVolumeClaim{ObjectMeta: scrubMeta(&claim), Spec: scrubClaim(&claim.Spec)},
			)
		}
		c.add(w, &w.Spec.Template, clean)
	}
	for _, w := range list[appsv1.DaemonSet](ctx, r, apps("daemonsets")) {
		c.add(w, &w.Spec.Template, &appsv1.DaemonSet{TypeMeta: w.TypeMeta, ObjectMeta: scrubMeta(w), Spec: appsv1.DaemonSetSpec{
			Selector: w.Spec.Selector, UpdateStrategy: w.Spec.UpdateStrategy,
		}})
	}
	for _, w := range sets {
		if deployments[w.UID] == "" && ptr.Deref(w.Spec.Replicas, 1) > 0 {
			c.add(w, &w.Spec.Template, &appsv1.ReplicaSet{TypeMeta: w.TypeMeta, ObjectMeta: scrubMeta(w), Spec: appsv1.ReplicaSetSpec{
				Replicas: w.Spec.Replicas, Selector: w.Spec.Selector,
			}})
		}
	}
	c.readJobs(ctx)
	c.addUnclaimed(pods)
	slices.SortStableFunc(r.workloads, func(a, b *liveWorkload) int {
		return cmp.Or(a.since.Compare(b.since), cmp.Compare(len(a.revision), len(b.revision)), cmp.Compare(a.revision, b.revision))
	})
}

func (c census) readJobs(ctx context.Context) {
	for _, w := range list[batchv1.Job](ctx, c.reader, resource{batchv1.GroupName, "jobs", true, v1}) {
		if !slices.ContainsFunc(w.Status.Conditions, func(state batchv1.JobCondition) bool {
			return state.Status == corev1.ConditionTrue && (state.Type == batchv1.JobComplete || state.Type == batchv1.JobFailed)
		}) {
			c.add(w, &w.Spec.Template, &batchv1.Job{TypeMeta: w.TypeMeta, ObjectMeta: scrubMeta(w), Spec: scrubJob(&w.Spec)})
		}
	}
	for _, w := range list[batchv1.CronJob](ctx, c.reader, resource{batchv1.GroupName, "cronjobs", true, v1}) {
		c.gap("CronJobs are suspended, so that no result depends on the time of day")
		c.add(w, &w.Spec.JobTemplate.Spec.Template, &batchv1.CronJob{TypeMeta: w.TypeMeta, ObjectMeta: scrubMeta(w), Spec: batchv1.CronJobSpec{
			Schedule: w.Spec.Schedule, Suspend: new(true), JobTemplate: batchv1.JobTemplateSpec{Spec: scrubJob(&w.Spec.JobTemplate.Spec)},
		}})
	}
}

func scrubJob(spec *batchv1.JobSpec) batchv1.JobSpec {
	return batchv1.JobSpec{
		Parallelism:    spec.Parallelism,
		Completions:    spec.Completions,
		CompletionMode: spec.CompletionMode,
		Suspend:        spec.Suspend,
	}
}

// addUnclaimed takes bare Pods, static Pods and those of controllers that Landfall does not run.
func (c census) addUnclaimed(all []*corev1.Pod) {
	unclaimed := map[*corev1.Pod]bool{}
	for _, pods := range c.pods {
		for _, pod := range pods {
			unclaimed[pod] = true
		}
	}
	for _, pod := range all {
		if !unclaimed[pod] {
			continue
		}
		template := &corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Namespace: pod.Namespace},
			Spec:       *pod.Spec.DeepCopy(),
		}
		switch owner := metav1.GetControllerOfNoCopy(pod); {
		case owner != nil && owner.Kind == "Node":
		case owner != nil:
			c.gap("the Pods of each %s are bare Pods here, so nothing replaces them", owner.Kind)
			fallthrough
		default:
			template.Spec.NodeName = ""
		}
		withoutTokenVolume(&template.Spec)
		c.pods[pod.UID] = []*corev1.Pod{pod}
		c.add(pod, template, &corev1.Pod{TypeMeta: pod.TypeMeta, ObjectMeta: scrubMeta(pod)})
	}
}

// withoutTokenVolume removes what the API server adds to every Pod.
func withoutTokenVolume(spec *corev1.PodSpec) {
	const prefix = "kube-api-access-"
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return strings.HasPrefix(v.Name, prefix) })
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			containers[i].VolumeMounts = slices.DeleteFunc(
				containers[i].VolumeMounts,
				func(m corev1.VolumeMount) bool { return strings.HasPrefix(m.Name, prefix) },
			)
		}
	}
}

// add completes a scrubbed workload with its template, and claims its Pods.
func (c census) add(live metav1.Object, template *corev1.PodTemplateSpec, clean runtime.Object) {
	w := &liveWorkload{
		object:   fixture(clean),
		nodes:    map[string]string{},
		since:    live.GetCreationTimestamp().Time,
		revision: live.GetResourceVersion(),
	}
	w.pod = corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: template.Labels}, Spec: scrubPod(&template.Spec)}
	if kind := w.object.GetKind(); kind == "Job" || kind == "Pod" {
		w.pod.Labels = scrubMeta(template).Labels
	}
	pods := c.pods[live.GetUID()]
	delete(c.pods, live.GetUID())
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, pod := range pods {
		if pod.Spec.NodeName != "" {
			w.nodes[pod.Name] = pod.Spec.NodeName
			continue
		}
		w.pending++
	}
	if len(pods) > 0 {
		asAdmitted(&w.pod.Spec, &pods[len(pods)-1].Spec, w.object.GetKind() == "DaemonSet")
	}
	if w.object.GetKind() == "DaemonSet" {
		w.since = time.Time{}
	}
	if name := template.Spec.SchedulerName; name != "" && name != corev1.DefaultSchedulerName {
		c.gap("the Pods of the scheduler %q go to the default scheduler here", name)
	}
	if len(template.Spec.ResourceClaims) > 0 {
		c.gap("%s: its resource claims are left out", idOf(w.object))
	}
	c.workloads = append(c.workloads, w)
	w.setTemplate()
}

func (w *liveWorkload) setTemplate() {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&w.pod)
	kind, _ := workload.KindNamed(w.object.GetKind())
	if kind.Template == nil {
		w.object.Object["spec"] = content["spec"]
		return
	}
	_ = unstructured.SetNestedField(w.object.Object, content, kind.Template...)
}

// asAdmitted takes from a live Pod what webhooks and LimitRanges add, as those are not in force
// when the workloads are replayed: sidecars, requests, classes, tolerations and rules about nodes.
func asAdmitted(spec, live *corev1.PodSpec, daemon bool) {
	merge := func(containers, admitted []corev1.Container) []corev1.Container {
		for i := range admitted {
			clean := scrubContainer(&admitted[i])
			if at := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == clean.Name }); at >= 0 {
				containers[at].Resources = clean.Resources
			} else {
				clean.VolumeMounts = nil
				containers = append(containers, clean)
			}
		}
		return containers
	}
	spec.InitContainers, spec.Containers = merge(spec.InitContainers, live.InitContainers), merge(spec.Containers, live.Containers)
	spec.NodeSelector, spec.PriorityClassName, spec.RuntimeClassName = live.NodeSelector, live.PriorityClassName, live.RuntimeClassName
	for _, toleration := range live.Tolerations {
		written := slices.ContainsFunc(spec.Tolerations, func(own corev1.Toleration) bool { return own.MatchToleration(&toleration) })
		if !written && !isAddedAgain(toleration, daemon) {
			spec.Tolerations = append(slices.Clip(spec.Tolerations), toleration)
		}
	}
	// A DaemonSet's Pod has its own node there.
	if live.Affinity != nil && live.Affinity.NodeAffinity != nil && !daemon {
		spec.Affinity = cmp.Or(spec.Affinity.DeepCopy(), &corev1.Affinity{})
		spec.Affinity.NodeAffinity = live.Affinity.NodeAffinity
	}
}

// isAddedAgain reports whether the API server or the DaemonSet controller gives every Pod the toleration.
func isAddedAgain(toleration corev1.Toleration, daemon bool) bool {
	const usualSeconds = 300
	lost := toleration.Key == corev1.TaintNodeNotReady || toleration.Key == corev1.TaintNodeUnreachable
	return lost && ptr.Deref(toleration.TolerationSeconds, 0) == usualSeconds ||
		daemon && clusters.IsConditionTaint(toleration.Key) && (toleration.Effect == corev1.TaintEffectNoExecute) == lost
}
