package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// provisioner stands in for every storage driver. Kubernetes decides when a claim needs a volume
// and for which node; this makes one that is reachable from that node's zone.
type provisioner struct {
	cluster *Cluster
	client  kubernetes.Interface
	// handled is what had been written when it last went to work.
	handled atomic.Int64
	failure atomic.Pointer[error]
}

const provisionerName = "the stand-in provisioner"

func startProvisioner(c *Cluster) (*provisioner, error) {
	client, err := c.standIn(provisionerName, nil)
	if err != nil {
		return nil, err
	}
	p := &provisioner{cluster: c, client: client}
	go func() {
		ctx := c.Run.Group.Alive()
		for c.Run.Changed.Until(ctx, func() bool { return p.written() != p.handled.Load() }) == nil {
			written := p.written()
			p.work(ctx)
			p.handled.Store(written)
			c.Run.Changed.Fire()
		}
	}()
	return p, nil
}

// written changes with each write to a claim, a volume or a class, and each choice of a zone.
func (p *provisioner) written() int64 {
	j := p.cluster.Journal
	latest := max(j.Mark(journal.Claims).Revision, j.Mark(journal.Volumes).Revision, j.Mark(journal.StorageClasses).Revision)
	return latest + int64(p.cluster.Turns.Zoned())<<32
}

func (p *provisioner) work(ctx context.Context) {
	volumes := p.client.CoreV1().PersistentVolumes()
	p.failure.Store(nil)
	note := func(err error) {
		answer, answered := errors.AsType[*apierrors.StatusError](err)
		refused := answered && isFinal(answer.ErrStatus)
		if err != nil && !refused && !apierrors.IsAlreadyExists(err) && !apierrors.IsNotFound(err) {
			p.failure.Store(&err)
		}
	}
	for _, wanted := range p.wanted() {
		_, err := volumes.Create(ctx, wanted, metav1.CreateOptions{})
		note(err)
	}
	for _, name := range p.released() {
		note(volumes.Delete(ctx, name, metav1.DeleteOptions{}))
	}
}

func (p *provisioner) busy() *Wait {
	name := p.cluster.Plan.Label(provisionerName)
	if failure := p.failure.Load(); failure != nil {
		return &Wait{Component: name, Reason: fmt.Sprintf("failed: %v", *failure)}
	}
	if p.written() != p.handled.Load() {
		return YetTo(name, "create or delete a volume")
	}
	return nil
}

// source makes a volume the driver's, so that it counts against the limits in a CSINode. A real
// kubelet could not mount that, and gets a folder.
func (p *provisioner) source(driver, name string) corev1.PersistentVolumeSource {
	if _, simulated := p.cluster.Kubelets.(SimulatedKubelets); !simulated {
		folder := &corev1.HostPathVolumeSource{Path: "/var/lib/landfall/" + name, Type: new(corev1.HostPathDirectoryOrCreate)}
		return corev1.PersistentVolumeSource{HostPath: folder}
	}
	// A provisioner's name may have characters that a driver's may not.
	driver = strings.NewReplacer("/", ".", "_", "-").Replace(driver)
	return corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: name}}
}

func (p *provisioner) released() (names []string) {
	for _, pv := range journal.List[*corev1.PersistentVolume](p.cluster.Journal, journal.Volumes) {
		if pv.Status.Phase == corev1.VolumeReleased && pv.DeletionTimestamp == nil &&
			pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete && pv.Annotations[volume.AnnDynamicallyProvisioned] != "" {
			names = append(names, pv.Name)
		}
	}
	return names
}

func (p *provisioner) wanted() (volumes []*corev1.PersistentVolume) {
	j := p.cluster.Journal
	for _, claim := range journal.List[*corev1.PersistentVolumeClaim](j, journal.Claims) {
		name, driver := "pvc-"+string(claim.UID), claim.Annotations[volume.AnnStorageProvisioner]
		if driver == "" || claim.Spec.VolumeName != "" || claim.DeletionTimestamp != nil || j.Entry(journal.Volumes.Key("", name)) != nil {
			continue
		}
		class, ok := journal.Get[*storagev1.StorageClass](j, journal.StorageClasses, "", volume.GetPersistentVolumeClaimClass(claim))
		if !ok {
			continue
		}
		node, _ := journal.Get[*corev1.Node](j, journal.Nodes, "", claim.Annotations[volume.AnnSelectedNode])
		if zones := zonesOf(class, j); node == nil && len(zones) > 0 {
			if node = p.cluster.Turns.Zone(claim, zones); node == nil {
				continue
			}
		}
		volumes = append(volumes, &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{volume.AnnDynamicallyProvisioned: driver}},
			Spec: corev1.PersistentVolumeSpec{
				Capacity:                      corev1.ResourceList{corev1.ResourceStorage: claim.Spec.Resources.Requests[corev1.ResourceStorage]},
				AccessModes:                   claim.Spec.AccessModes,
				VolumeMode:                    claim.Spec.VolumeMode,
				VolumeAttributesClassName:     claim.Spec.VolumeAttributesClassName,
				StorageClassName:              class.Name,
				PersistentVolumeReclaimPolicy: ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete),
				ClaimRef: &corev1.ObjectReference{
					APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID,
				},
				NodeAffinity:           reach(class, node),
				PersistentVolumeSource: p.source(driver, name),
			},
		})
	}
	return volumes
}

// reach ties a volume to its first consumer's zone, and to the other keys that the class names.
// Where no node is in a zone that the class allows, the volume may be in any of those.
func reach(class *storagev1.StorageClass, consumer *corev1.Node) *corev1.VolumeNodeAffinity {
	in := func(key string, values ...string) corev1.NodeSelectorRequirement {
		return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
	}
	keys := []string{corev1.LabelTopologyZone}
	var terms []corev1.NodeSelectorTerm
	for _, allowed := range class.AllowedTopologies {
		var term corev1.NodeSelectorTerm
		for _, expression := range allowed.MatchLabelExpressions {
			keys = append(keys, expression.Key)
			term.MatchExpressions = append(term.MatchExpressions, in(expression.Key, expression.Values...))
		}
		terms = append(terms, term)
	}
	if consumer != nil {
		var term corev1.NodeSelectorTerm
		for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
			if value, ok := consumer.Labels[key]; ok {
				term.MatchExpressions = append(term.MatchExpressions, in(key, value))
			}
		}
		terms = []corev1.NodeSelectorTerm{term}
	}
	if len(terms) == 0 || len(terms[0].MatchExpressions) == 0 {
		return nil
	}
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}}
}

// zonesOf has the nodes of each zone in which a class can make a volume, in order.
func zonesOf(class *storagev1.StorageClass, j *journal.Journal) (zones [][]*corev1.Node) {
	allowed, places := reach(class, nil), map[string]int{}
	for _, node := range sorted(journal.List[*corev1.Node](j, journal.Nodes)) {
		zone := reach(class, node)
		if zone == nil {
			continue
		}
		if allowed != nil {
			if matches, _ := corev1helpers.MatchNodeSelectorTerms(node, allowed.Required); !matches {
				continue
			}
		}
		if _, known := places[zone.String()]; !known {
			places[zone.String()], zones = len(zones), append(zones, nil)
		}
		zones[places[zone.String()]] = append(zones[places[zone.String()]], node)
	}
	return zones
}
