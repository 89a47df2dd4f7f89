package importer

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	quantity "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
)

var (
	alpha           = []string{"v1alpha1"}
	membersResource = resource{"cluster.karmada.io", "clusters", false, alpha}
)

// member is the part of a Karmada Cluster that says nothing of how to reach it.
type member struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Provider string         `json:"provider"`
		Region   string         `json:"region"`
		Zone     string         `json:"zone"`
		Zones    []string       `json:"zones"`
		Taints   []corev1.Taint `json:"taints"`
	} `json:"spec"`
	Status struct {
		NodeSummary struct {
			ReadyNum int `json:"readyNum"`
		} `json:"nodeSummary"`
		ResourceSummary struct {
			Allocatable corev1.ResourceList `json:"allocatable"`
		} `json:"resourceSummary"`
	} `json:"status"`
}

func (r *reader) readMembers(ctx context.Context, members []*member) {
	for _, live := range members {
		m := clusters.Member{Name: live.Name, Labels: scrubMeta(live).Labels, Provider: live.Spec.Provider, Region: live.Spec.Region, Zones: live.Spec.Zones}
		if len(m.Zones) == 0 && live.Spec.Zone != "" {
			m.Zones = []string{live.Spec.Zone}
		}
		for _, taint := range live.Spec.Taints {
			if strings.HasPrefix(taint.Key, "cluster.karmada.io/") {
				r.gap("member %s has the taint %s, and is healthy here", m.Name, taint.Key)
			} else {
				m.Taints = append(m.Taints, taint.ToString())
			}
		}
		if nodes := r.memberNodes(ctx, m.Name); len(nodes) > 0 {
			m.Nodes = r.fold(nodes)
		} else {
			m.Nodes = averageNodes(live)
			r.gap("could not read the nodes of member %s through Karmada's proxy, so they share its allocatable resources evenly, and have no labels or taints", m.Name)
		}
		r.topology.Members = append(r.topology.Members, m)
	}
	r.gap("the members' own workloads and policies were not read; import a member's context for those")
}

// memberNodes returns the open nodes, or none if the control plane does not pass requests on.
func (r *reader) memberNodes(ctx context.Context, name string) []*corev1.Node {
	config := rest.CopyConfig(r.config)
	config.Host = strings.TrimSuffix(config.Host, "/") + "/apis/cluster.karmada.io/v1alpha1/clusters/" + name + "/proxy"
	proxy, err := newReader(config, r.Import, nil)
	if err != nil {
		return nil
	}
	nodes, _ := listIn[corev1.Node](ctx, proxy, nodesResource, "")
	return slices.DeleteFunc(nodes, isClosed)
}

func averageNodes(live *member) []clusters.NodeGroup {
	count := live.Status.NodeSummary.ReadyNum
	if count < 1 {
		return nil
	}
	group := clusters.NodeGroup{Name: "node", Count: &count, Capacity: map[string]string{}}
	for name, total := range live.Status.ResourceSummary.Allocatable {
		share := quantity.NewQuantity(total.Value()/int64(count), total.Format)
		if name == corev1.ResourceCPU {
			share = quantity.NewMilliQuantity(total.MilliValue()/int64(count), total.Format)
		}
		if !share.IsZero() {
			group.Capacity[string(name)] = share.String()
		}
	}
	return []clusters.NodeGroup{group}
}

// readPlacementPolicies puts Karmada's policies before the workloads. They refuse nothing, and the
// first to claim a workload keeps it, so all must be there for the best match to win.
func (r *reader) readPlacementPolicies(ctx context.Context) {
	for _, name := range []string{"clusteroverridepolicies", "overridepolicies", "propagationpolicies", "clusterpropagationpolicies"} {
		for _, live := range list[unstructured.Unstructured](ctx, r, resource{"policy.karmada.io", name, !strings.HasPrefix(name, "cluster"), alpha}) {
			policy := specOnly(live)
			if spec, _ := policy.Object["spec"].(map[string]any); strings.Contains(name, "override") {
				rules, _ := spec["overrideRules"].([]any)
				for _, rule := range append(slices.Clone(rules), spec) {
					fields, _ := rule.(map[string]any)
					overriders, _ := fields["overriders"].(map[string]any)
					if scrubOverriders(overriders) {
						r.gap("%s keeps only its overrides of images, labels, replicas, resources and scheduling rules", idOf(policy))
					}
				}
			}
			r.setup = append(r.setup, policy)
		}
	}
	// Namespaces first; then policies, which must not come after the objects that they would claim.
	rank := func(object *unstructured.Unstructured) int {
		return slices.Index([]bool{object.GetKind() == "Namespace", object.GroupVersionKind().Group == "policy.karmada.io", true}, true)
	}
	slices.SortStableFunc(r.setup, func(a, b *unstructured.Unstructured) int { return cmp.Compare(rank(a), rank(b)) })
}

var placementPath = regexp.MustCompile(`^/spec/replicas$|^(/spec/template)?/(metadata/labels|spec/(nodeSelector|affinity|tolerations|` +
	`topologySpreadConstraints|priorityClassName|(initC|c)ontainers/\d+/(resources|image)))(/|$)`)

// scrubOverriders reports whether it removed any.
func scrubOverriders(overriders map[string]any) bool {
	before := textOf(overriders)
	maps.DeleteFunc(overriders, func(key string, _ any) bool {
		return !slices.Contains([]string{"plaintext", "imageOverrider", "labelsOverrider"}, key)
	})
	if edits, has := overriders["plaintext"].([]any); has {
		overriders["plaintext"] = slices.DeleteFunc(edits, func(edit any) bool {
			fields, _ := edit.(map[string]any)
			path, _ := fields["path"].(string)
			return !placementPath.MatchString(path)
		})
	}
	return textOf(overriders) != before
}
