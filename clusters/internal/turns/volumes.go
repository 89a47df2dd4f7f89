package turns

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// volume is one that is to be made before any Pod uses it.
type volume struct {
	claim *corev1.PersistentVolumeClaim
	// zones has the nodes of each zone that it may be in, and chosen one node of the zone that it is in.
	zones  [][]*corev1.Node
	chosen *corev1.Node
}

// Zone returns a node of the zone in which a claim's volume is to be made, or nil until that has
// been chosen.
func (t *Turns) Zone(claim *corev1.PersistentVolumeClaim, zones [][]*corev1.Node) *corev1.Node {
	t.mu.Lock()
	defer t.mu.Unlock()
	v := cmp.Or(t.volumes[claim.UID], &volume{claim: claim})
	t.volumes[claim.UID], v.zones = v, zones
	if v.chosen == nil && (t.chooser == nil || len(zones) == 1) {
		v.chosen = zones[rand.IntN(len(zones))][0]
	}
	return v.chosen
}

// Zoned counts the volumes whose zone has been chosen.
func (t *Turns) Zoned() (count int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, v := range t.volumes {
		if v.chosen != nil {
			count++
		}
	}
	return count
}

func (t *Turns) unplacedVolumes() (volumes []*volume) {
	t.mu.Lock()
	for _, v := range t.volumes {
		if v.chosen == nil {
			volumes = append(volumes, &volume{claim: v.claim, zones: v.zones})
		}
	}
	t.mu.Unlock()
	slices.SortFunc(volumes, func(a, b *volume) int { return cmp.Compare(t.claimName(a.claim), t.claimName(b.claim)) })
	return volumes
}

func (t *Turns) placeVolume(v *volume) {
	choice := clusters.Choice{Describe: func(i int) string {
		node := v.zones[i][0]
		return fmt.Sprintf("the volume of %s was made in %s, one of %d zones that it could be in",
			v.claim.Name, cmp.Or(node.Labels[corev1.LabelTopologyZone], "that of "+node.Name), len(v.zones))
	}}
	for _, zone := range v.zones {
		option := clusters.Option{Name: "beside " + zone[0].Name}
		for _, node := range zone {
			option.Add = append(option.Add, clusters.Fact{Cluster: t.Cluster, Node: node.Name, Workload: "volumes", What: t.claimName(v.claim)})
		}
		choice.Options = append(choice.Options, option)
	}
	chosen := v.zones[t.choose(choice)][0]
	t.mu.Lock()
	t.volumes[v.claim.UID].chosen = chosen
	t.mu.Unlock()
	t.Changed.Fire()
}

// claimName leaves out the generated name of the Pod that an ephemeral claim is for.
func (t *Turns) claimName(claim *corev1.PersistentVolumeClaim) string {
	if owner := metav1.GetControllerOfNoCopy(claim); owner != nil && owner.Kind == "Pod" {
		if entry := t.Journal.ByUID(owner.UID); entry != nil {
			return t.class(entry.Object().(*corev1.Pod)) + strings.TrimPrefix(claim.Name, owner.Name)
		}
	}
	return claim.Namespace + "/" + claim.Name
}

// volumeFacts says which nodes can reach the volume of each claim.
func (t *Turns) volumeFacts() (facts []clusters.Fact) {
	for _, pv := range journal.List[*corev1.PersistentVolume](t.Journal, journal.Volumes) {
		if pv.Spec.ClaimRef == nil || pv.Spec.NodeAffinity == nil || pv.Spec.NodeAffinity.Required == nil {
			continue
		}
		what := "a released volume"
		if claim, ok := journal.Get[*corev1.PersistentVolumeClaim](t.Journal, journal.Claims, pv.Spec.ClaimRef.Namespace, pv.Spec.ClaimRef.Name); ok {
			what = t.claimName(claim)
		}
		reach := nodeaffinity.NewLazyErrorNodeSelector(pv.Spec.NodeAffinity.Required)
		for _, node := range journal.List[*corev1.Node](t.Journal, journal.Nodes) {
			if reaches, _ := reach.Match(node); reaches {
				facts = append(facts, clusters.Fact{Cluster: t.Cluster, Node: node.Name, Workload: "volumes", What: what})
			}
		}
	}
	return facts
}
