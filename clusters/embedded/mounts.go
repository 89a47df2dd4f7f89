package embedded

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/clusters/internal/journal"
)

const (
	secrets    journal.Resource = "secrets"
	configMaps journal.Resource = "configmaps"
	csiDrivers journal.Resource = "csidrivers"
)

// reference is a Pod's use of a Secret or a ConfigMap.
type reference struct {
	resource journal.Resource
	name     string
	keys     []string
	optional *bool
}

// missing says what the namespace lacks for the reference, if anything.
func (r reference) missing(j *journal.Journal, namespace string) string {
	if ptr.Deref(r.optional, false) {
		return ""
	}
	kind, entry := r.resource[:len(r.resource)-1], j.Entry(r.resource.Key(namespace, r.name))
	if entry == nil {
		return fmt.Sprintf("%s %q not found", kind, r.name)
	}
	for _, key := range r.keys {
		var text, binary bool
		switch object := entry.Object().(type) {
		case *corev1.Secret:
			_, binary = object.Data[key]
		case *corev1.ConfigMap:
			_, text = object.Data[key]
			_, binary = object.BinaryData[key]
		}
		if !text && !binary {
			return fmt.Sprintf("%s %q has no key %q", kind, r.name, key)
		}
	}
	return ""
}

func volumeReferences(volume corev1.Volume) (references []reference) {
	add := func(resource journal.Resource, name string, items []corev1.KeyToPath, optional *bool) {
		r := reference{resource: resource, name: name, optional: optional}
		for _, item := range items {
			r.keys = append(r.keys, item.Key)
		}
		references = append(references, r)
	}
	if s := volume.Secret; s != nil {
		add(secrets, s.SecretName, s.Items, s.Optional)
	}
	if c := volume.ConfigMap; c != nil {
		add(configMaps, c.Name, c.Items, c.Optional)
	}
	for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if s := source.Secret; s != nil {
			add(secrets, s.Name, s.Items, s.Optional)
		}
		if c := source.ConfigMap; c != nil {
			add(configMaps, c.Name, c.Items, c.Optional)
		}
	}
	return references
}

func environmentReferences(container corev1.Container) (references []reference) {
	for _, source := range container.EnvFrom {
		if s := source.SecretRef; s != nil {
			references = append(references, reference{secrets, s.Name, nil, s.Optional})
		}
		if c := source.ConfigMapRef; c != nil {
			references = append(references, reference{configMaps, c.Name, nil, c.Optional})
		}
	}
	for _, variable := range container.Env {
		source := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if s := source.SecretKeyRef; s != nil {
			references = append(references, reference{secrets, s.Name, []string{s.Key}, s.Optional})
		}
		if c := source.ConfigMapKeyRef; c != nil {
			references = append(references, reference{configMaps, c.Name, []string{c.Key}, c.Optional})
		}
	}
	return references
}

// mountedVolumes leaves out those that no container uses, as a kubelet does.
func mountedVolumes(pod *corev1.Pod) []corev1.Volume {
	used := map[string]bool{}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, mount := range container.VolumeMounts {
			used[mount.Name] = true
		}
		for _, device := range container.VolumeDevices {
			used[device.Name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(pod.Spec.Volumes), func(volume corev1.Volume) bool { return !used[volume.Name] })
}

// setUpProblem says what keeps an admitted Pod from starting, under the reason that a kubelet gives.
func setUpProblem(j *journal.Journal, pod *corev1.Pod) string {
	for _, volume := range mountedVolumes(pod) {
		if problem := claimProblem(j, pod, journal.ClaimOf(pod, volume)); problem != "" {
			return problem
		}
		for _, r := range volumeReferences(volume) {
			if missing := r.missing(j, pod.Namespace); missing != "" {
				return fmt.Sprintf("FailedMount: volume %s: %s", volume.Name, missing)
			}
		}
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, r := range environmentReferences(container) {
			if missing := r.missing(j, pod.Namespace); missing != "" {
				return fmt.Sprintf("container %s: CreateContainerConfigError: %s", container.Name, missing)
			}
		}
	}
	return ""
}

func claimProblem(j *journal.Journal, pod *corev1.Pod, name string) string {
	if name == "" {
		return ""
	}
	claim, ok := journal.Get[*corev1.PersistentVolumeClaim](j, journal.Claims, pod.Namespace, name)
	if !ok {
		return fmt.Sprintf("FailedMount: persistentvolumeclaim %q not found", name)
	}
	volume, ok := journal.Get[*corev1.PersistentVolume](j, journal.Volumes, "", claim.Spec.VolumeName)
	if !ok {
		return fmt.Sprintf("FailedMount: persistentvolumeclaim %q is not bound", name)
	}
	if !attachesToOneNode(j, volume) {
		return ""
	}
	if holder := holderOf(j, pod, name); holder.Spec.NodeName != pod.Spec.NodeName {
		return fmt.Sprintf("FailedAttachVolume: Multi-Attach error: the ReadWriteOnce volume of persistentvolumeclaim %q is attached to %s",
			name, holder.Spec.NodeName)
	}
	return ""
}

func attachesToOneNode(j *journal.Journal, volume *corev1.PersistentVolume) bool {
	spec := volume.Spec
	if slices.Contains(spec.AccessModes, corev1.ReadWriteMany) || slices.Contains(spec.AccessModes, corev1.ReadOnlyMany) {
		return false
	}
	if spec.CSI == nil {
		//nolint:staticcheck // Clusters still have such volumes.
		return spec.AWSElasticBlockStore != nil || spec.GCEPersistentDisk != nil || spec.AzureDisk != nil ||
			spec.Cinder != nil || spec.VsphereVolume != nil || spec.ISCSI != nil || spec.FC != nil
	}
	driver, registered := journal.Get[*storagev1.CSIDriver](j, csiDrivers, "", spec.CSI.Driver)
	return !registered || ptr.Deref(driver.Spec.AttachRequired, true)
}

// holderOf returns the Pod whose node has the claim's disk: one that runs, or else the first to be bound.
func holderOf(j *journal.Journal, pod *corev1.Pod, claim string) *corev1.Pod {
	users := []*corev1.Pod{pod}
	for _, other := range journal.List[*corev1.Pod](j, journal.Pods) {
		uses := func(volume corev1.Volume) bool { return journal.ClaimOf(other, volume) == claim }
		if other.Namespace == pod.Namespace && other.Spec.NodeName != "" && !journal.Finished(other) &&
			slices.ContainsFunc(other.Spec.Volumes, uses) && slices.ContainsFunc(mountedVolumes(other), uses) {
			users = append(users, other)
		}
	}
	if i := slices.IndexFunc(users, func(user *corev1.Pod) bool { return user.Status.Phase == corev1.PodRunning }); i >= 0 {
		return users[i]
	}
	return slices.MinFunc(users, func(a, b *corev1.Pod) int { return cmp.Compare(j.BoundAt(a.UID), j.BoundAt(b.UID)) })
}
