package explain

import (
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

func applying(t *testing.T, manifests ...string) *scenario.Scenario {
	var apply scenario.Apply
	for _, manifest := range manifests {
		object := &unstructured.Unstructured{}
		NewWithT(t).Expect(object.UnmarshalJSON([]byte(manifest))).To(Succeed())
		apply.Objects = append(apply.Objects, scenario.Object{Unstructured: object})
	}
	return &scenario.Scenario{Steps: []scenario.Step{{Action: apply}}}
}

// placed has a Deployment of one Pod for each name, on the given node or Pending.
func placed(nodes map[string]string) []result.Step {
	cluster := result.Cluster{Nodes: []result.Node{
		{Name: "x", Labels: map[string]string{"topology.kubernetes.io/zone": "a"}},
		{Name: "y", Labels: map[string]string{"topology.kubernetes.io/zone": "b"}},
	}}
	for _, name := range []string{"fine", "api", "web"} {
		id := result.ObjectID{Group: "apps", Kind: "Deployment", Name: name}
		pod := result.Pod{Name: name, Owners: []result.ObjectID{id}, State: result.Running, Node: nodes[name]}
		if pod.Node == "" {
			pod.State, pod.Causes = result.Pending, []result.Cause{result.CauseResources}
		}
		cluster.Workloads, cluster.Pods = append(cluster.Workloads, result.Workload{ID: id, Desired: 1}), append(cluster.Pods, pod)
	}
	choices := []result.Choice{{Text: "always"}, {Text: "fine went to " + nodes["fine"]}}
	return []result.Step{{Observation: &result.Observation{Clusters: []result.Cluster{cluster}}, Choices: choices}}
}

func TestTotalsSpanTheOutcomesAndShowEachThingThatGoesWrong(t *testing.T) {
	g := NewWithT(t)
	good := placed(map[string]string{"fine": "x", "api": "x", "web": "y"})
	noWeb, noAPI := placed(map[string]string{"fine": "y", "api": "x"}), placed(map[string]string{"fine": "y", "web": "x"})
	s := result.Scenario{Runs: [][]result.Step{good, noWeb, noWeb, noAPI}}
	g.Expect(Answer(applying(t), &s)).To(Succeed())
	var rows []string
	for _, w := range s.Explanation.Workloads {
		rows = append(rows, fmt.Sprintf("%s %s/%s in %s of %s %v", w.Object.Name, w.Running, w.Wanted, w.ZoneCount, w.Zones, w.Stops))
	}
	g.Expect(rows).To(Equal([]string{
		"api 0 to 1/1 in 0 to 1 of [a b] [{Pending: resources true}]",
		"web 0 to 1/1 in 0 to 1 of [a b] [{Pending: resources true}]",
		"fine 1/1 in 1 of [a b] []",
	}))
	g.Expect(s.Steps[0].Observation).To(Equal(noWeb[0].Observation))
	g.Expect(s.Steps[0].Choices).To(Equal([]result.Choice{{Text: "always"}, {Text: "fine went to y", Decisive: true}}))
	g.Expect(s.Explanation.Others).To(ConsistOf(HaveField("Observation", noAPI[0].Observation)))
}

func TestEnforce(t *testing.T) {
	const (
		rules     = `{"apiVersion":"kyverno.io/v1","kind":"ClusterPolicy","spec":%s}`
		cel       = `{"apiVersion":"policies.kyverno.io/v1","kind":"NamespacedValidatingPolicy","spec":{"validationActions":%s}}`
		namespace = `{"apiVersion":"v1","kind":"Namespace","metadata":{"labels":{%s}}}`
		enforced  = `{"rules":[{"validate":{"failureAction":"Enforce"}}]}`
		level     = `"pod-security.kubernetes.io/`
	)
	for _, c := range []struct{ form, before, after string }{
		{rules, `{"rules":[{"validate":{}}]}`, enforced},
		{rules, `{"rules":[{"validate":{"failureAction":"Enforce","failureActionOverrides":[{"action":"Audit"}]}}]}`, enforced},
		{rules, `{"validationFailureAction":"Enforce","rules":[{"validate":{}},{"mutate":{}}]}`, ""},
		{
			rules, `{"validationFailureAction":"Enforce","rules":[{"verifyImages":[{"failureAction":"Audit"}]}]}`,
			`{"validationFailureAction":"Enforce","rules":[{"verifyImages":[{"failureAction":"Enforce"}]}]}`,
		},
		{cel, `["Audit","Warn"]`, `["Deny"]`},
		{cel, `["Audit","Deny"]`, ""},
		{namespace, level + `warn":"baseline"`, level + `warn":"baseline",` + level + `enforce":"baseline"`},
		{namespace, level + `audit":"baseline",` + level + `enforce":"restricted"`, ""},
	} {
		g, s := NewWithT(t), applying(t, fmt.Sprintf(c.form, c.before))
		Enforce(s)
		want, notes := c.after, 1
		if want == "" {
			want, notes = c.before, 0
		}
		g.Expect(json.Marshal(applied(s)[0].Object)).To(MatchJSON(fmt.Sprintf(c.form, want)))
		g.Expect(s.Notes).To(HaveLen(notes), c.before)
	}
}
