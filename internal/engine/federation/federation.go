// Package federation turns the state of a Karmada control plane and its members into an observation.
package federation

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
)

// ID names an object whatever its API version.
func ID(ref clusters.Ref) result.ObjectID {
	group := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group
	return result.ObjectID{Group: group, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

func ids(refs []clusters.Ref) []result.ObjectID {
	var all []result.ObjectID
	for _, ref := range refs {
		all = append(all, ID(ref))
	}
	return all
}

// Annotate adds how Karmada sees each member, and a warning to each request that asks for
// something whose feature gate is off.
func Annotate(observation *result.Observation, hub *clusters.Federation) {
	for name, r := range hub.Members {
		if cluster := observation.Cluster(name); cluster != nil {
			cluster.Member = &result.Member{Labels: r.Labels, Provider: r.Provider, Region: r.Region, Zones: r.Zones, Ready: r.Ready}
			for _, taint := range r.Taints {
				cluster.Member.Taints = append(cluster.Member.Taints, taint.ToString())
			}
		}
	}
	for ref, notes := range hub.GatesOff {
		for i := range observation.Requests {
			if request := &observation.Requests[i]; request.Cluster == clusters.ControlPlane && request.Object == ID(ref) {
				request.Warnings = append(request.Warnings, notes...)
			}
		}
	}
}

// Holding is an object of the right kind and name in one member.
type Holding struct {
	Member string
	Object metav1.Object
	// Original is the control plane's object, if it has one.
	Original metav1.Object
	// Direct is set if the scenario sent it to that member itself.
	Direct bool
}

// Propagation says what became of an object. The template is zero if the hub does not have it.
func Propagation(id result.ObjectID, template clusters.Template, hub *clusters.Federation, holdings []Holding) result.Propagation {
	p := result.Propagation{
		Object: id, AlsoMatched: ids(template.Matched), RequiredBy: ids(template.RequiredBy),
		Message: cmp.Or(template.Message, strings.Join(template.Obstacles, "; ")), GatesOff: gatesOff(template, hub),
		Scheduled: copiesOf(template.Scheduled),
	}
	if template.Policy != (clusters.Ref{}) {
		p.Policy = new(ID(template.Policy))
	}
	held := map[string]result.Copy{}
	for _, h := range holdings {
		// A member's own object of the same name is no copy. One that Karmada left behind is.
		_, scheduled := template.Scheduled[h.Member]
		if h.Object.GetLabels()["karmada.io/managed"] == "true" || !h.Direct && !scheduled {
			held[h.Member] = result.Copy{Cluster: h.Member, Replicas: cmp.Or(customReplicas(h, template.Scheduled), replicasOf(h.Object))}
		}
	}
	p.Copies = inOrder(held)
	return p
}

// gatesOff has the notes on the policies that select the object, and on failover as a whole.
func gatesOff(template clusters.Template, hub *clusters.Federation) []string {
	var all []string
	for ref, notes := range hub.GatesOff {
		failover := len(template.Scheduled) > 0 && !strings.HasSuffix(ref.Kind, "PropagationPolicy")
		if failover || ref == template.Policy || slices.Contains(template.Matched, ref) {
			for _, note := range notes {
				all = append(all, ID(ref).String()+": "+note)
			}
		}
	}
	slices.Sort(all)
	return all
}

func copyOf(member string, replicas int) result.Copy {
	if replicas == 0 {
		return result.Copy{Cluster: member}
	}
	return result.Copy{Cluster: member, Replicas: &replicas}
}

func copiesOf(split clusters.Split) []result.Copy {
	copies := map[string]result.Copy{}
	for member, replicas := range split {
		copies[member] = copyOf(member, replicas)
	}
	return inOrder(copies)
}

func inOrder(copies map[string]result.Copy) []result.Copy {
	return slices.SortedFunc(maps.Values(copies), func(a, b result.Copy) int { return cmp.Compare(a.Cluster, b.Cluster) })
}

// replicasOf reads the count that Karmada divides: for a Job, its parallelism.
func replicasOf(object metav1.Object) *int {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil
	}
	for _, field := range []string{"replicas", "parallelism"} {
		if count, found, _ := unstructured.NestedInt64(content, "spec", field); found {
			return new(int(count))
		}
	}
	return nil
}
