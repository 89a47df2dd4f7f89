package converge

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// Unbound reports whether a claim waits for a volume. A new one is stored with no phase at all.
func Unbound(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Status.Phase == "" || claim.Status.Phase == corev1.ClaimPending
}

// claims waits for the binder, which asks for a new volume outside its queues. It does not watch
// for classes or volumes on a claim's behalf, so an older claim waits until it is requeued.
func (c *Checker) claims() *Work {
	offered := c.Journal.Edited(journal.Volumes, journal.StorageClasses)
	for _, entry := range c.Journal.Entries(journal.Claims) {
		claim, ok := entry.Object().(*corev1.PersistentVolumeClaim)
		if !ok || !Unbound(claim) || entry.Revision < offered || claim.DeletionTimestamp != nil || claim.Spec.VolumeName != "" {
			continue
		}
		class, classed := journal.Get[*storagev1.StorageClass](c.Journal, journal.StorageClasses, "", volume.GetPersistentVolumeClaimClass(claim))
		late := classed && class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
		if late && claim.Annotations[volume.AnnSelectedNode] == "" {
			continue
		}
		usable := slices.DeleteFunc(journal.List[*corev1.PersistentVolume](c.Journal, journal.Volumes), func(pv *corev1.PersistentVolume) bool {
			return !volume.CheckAccessModes(claim, pv)
		})
		match, _ := volume.FindMatchingVolume(claim, usable, nil, nil, late, true)
		if match != nil || classed && external(class) && claim.Annotations[volume.AnnStorageProvisioner] == "" {
			return workFor(Controllers, "find a volume for %s/persistentvolumeclaim/%s", claim.Namespace, claim.Name)
		}
	}
	return nil
}

// external is false for kubernetes.io/no-provisioner, and for the drivers that were once built in.
func external(class *storagev1.StorageClass) bool {
	return !strings.HasPrefix(class.Provisioner, "kubernetes.io/")
}
