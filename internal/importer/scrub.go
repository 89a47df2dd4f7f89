package importer

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Every function here builds a new object from named fields, so a field that Kubernetes adds later
// is left out until someone has judged it safe.

// keptAnnotations change behavior, and hold only a word.
var keptAnnotations = []string{
	"storageclass.kubernetes.io/is-default-class",
	"pod-policies.kyverno.io/autogen-controllers",
	"policies.kyverno.io/scored",
}

// isBookkeeping reports whether a controller made the label, and would make it again.
func isBookkeeping(key string) bool {
	prefix, _, _ := strings.Cut(key, "/")
	return strings.HasSuffix(prefix, "karmada.io") || prefix == "batch.kubernetes.io" ||
		slices.Contains([]string{"controller-uid", "job-name", corev1.LabelMetadataName}, key)
}

func scrubMeta(meta metav1.Object) metav1.ObjectMeta {
	clean := metav1.ObjectMeta{Name: meta.GetName(), Namespace: meta.GetNamespace(), Labels: maps.Clone(meta.GetLabels()), Annotations: maps.Clone(meta.GetAnnotations())}
	maps.DeleteFunc(clean.Labels, func(key, _ string) bool { return isBookkeeping(key) })
	maps.DeleteFunc(clean.Annotations, func(key, _ string) bool { return !slices.Contains(keptAnnotations, key) })
	return clean
}

// fixture takes a typed object whose kind is set.
func fixture(object runtime.Object) *unstructured.Unstructured {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // The API's own types always convert.
	delete(content, "status")
	return &unstructured.Unstructured{Object: content}
}

func scrubPod(spec *corev1.PodSpec) corev1.PodSpec {
	clean := corev1.PodSpec{
		NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
		TopologySpreadConstraints: spec.TopologySpreadConstraints, SchedulingGates: spec.SchedulingGates,
		PriorityClassName: spec.PriorityClassName, RuntimeClassName: spec.RuntimeClassName, Resources: spec.Resources, OS: spec.OS,
		HostNetwork: spec.HostNetwork, HostPID: spec.HostPID, HostIPC: spec.HostIPC, HostUsers: spec.HostUsers,
		ShareProcessNamespace: spec.ShareProcessNamespace, SecurityContext: spec.SecurityContext.DeepCopy(), RestartPolicy: spec.RestartPolicy,
		ServiceAccountName: spec.ServiceAccountName, AutomountServiceAccountToken: spec.AutomountServiceAccountToken,
	}
	if clean.SecurityContext != nil {
		clean.SecurityContext.WindowsOptions = scrubWindows(clean.SecurityContext.WindowsOptions)
	}
	for _, volume := range spec.Volumes {
		clean.Volumes = append(clean.Volumes, corev1.Volume{Name: volume.Name, VolumeSource: scrubVolume(&volume.VolumeSource)})
	}
	for i := range spec.InitContainers {
		clean.InitContainers = append(clean.InitContainers, scrubContainer(&spec.InitContainers[i]))
	}
	for i := range spec.Containers {
		clean.Containers = append(clean.Containers, scrubContainer(&spec.Containers[i]))
	}
	return clean
}

func scrubWindows(options *corev1.WindowsSecurityContextOptions) *corev1.WindowsSecurityContextOptions {
	if options == nil {
		return nil
	}
	return &corev1.WindowsSecurityContextOptions{HostProcess: options.HostProcess}
}

// scrubVolume keeps the sources that bear on placement or on Pod Security. The others name
// Secrets, ConfigMaps or servers.
func scrubVolume(source *corev1.VolumeSource) corev1.VolumeSource {
	switch {
	case source.PersistentVolumeClaim != nil || source.HostPath != nil || source.EmptyDir != nil:
		return corev1.VolumeSource{PersistentVolumeClaim: source.PersistentVolumeClaim, HostPath: source.HostPath, EmptyDir: source.EmptyDir}
	case source.Ephemeral != nil && source.Ephemeral.VolumeClaimTemplate != nil:
		template := &corev1.PersistentVolumeClaimTemplate{Spec: scrubClaim(&source.Ephemeral.VolumeClaimTemplate.Spec)}
		return corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: template}}
	}
	return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
}

func scrubClaim(spec *corev1.PersistentVolumeClaimSpec) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		AccessModes: spec.AccessModes, Selector: spec.Selector, Resources: spec.Resources,
		StorageClassName: spec.StorageClassName, VolumeMode: spec.VolumeMode, VolumeName: spec.VolumeName,
	}
}

func scrubContainer(c *corev1.Container) corev1.Container {
	clean := corev1.Container{
		Name: c.Name, Image: c.Image, ImagePullPolicy: c.ImagePullPolicy, RestartPolicy: c.RestartPolicy,
		Resources:       corev1.ResourceRequirements{Requests: c.Resources.Requests, Limits: c.Resources.Limits},
		SecurityContext: c.SecurityContext.DeepCopy(),
		LivenessProbe:   scrubProbe(c.LivenessProbe), ReadinessProbe: scrubProbe(c.ReadinessProbe), StartupProbe: scrubProbe(c.StartupProbe),
	}
	if clean.SecurityContext != nil {
		clean.SecurityContext.WindowsOptions = scrubWindows(clean.SecurityContext.WindowsOptions)
	}
	for _, port := range c.Ports {
		port.HostIP = ""
		clean.Ports = append(clean.Ports, port)
	}
	for _, mount := range c.VolumeMounts {
		clean.VolumeMounts = append(clean.VolumeMounts, corev1.VolumeMount{Name: mount.Name, MountPath: mount.MountPath, ReadOnly: mount.ReadOnly})
	}
	return clean
}

// scrubProbe keeps what a policy that requires probes looks at.
func scrubProbe(probe *corev1.Probe) *corev1.Probe {
	if probe == nil {
		return nil
	}
	clean := &corev1.Probe{PeriodSeconds: probe.PeriodSeconds, TimeoutSeconds: probe.TimeoutSeconds, FailureThreshold: probe.FailureThreshold}
	switch {
	case probe.HTTPGet != nil:
		clean.HTTPGet = &corev1.HTTPGetAction{Port: probe.HTTPGet.Port}
	case probe.TCPSocket != nil:
		clean.TCPSocket = &corev1.TCPSocketAction{Port: probe.TCPSocket.Port}
	case probe.GRPC != nil:
		clean.GRPC = &corev1.GRPCAction{Port: probe.GRPC.Port}
	default:
		clean.Exec = &corev1.ExecAction{Command: []string{"true"}}
	}
	return clean
}
