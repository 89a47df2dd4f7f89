package explore

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/scenario"
)

func node(name string, nodeLabels ...string) clusters.LayoutNode {
	all := map[string]string{corev1.LabelHostname: name}
	for _, label := range nodeLabels {
		key, value, _ := strings.Cut(label, "=")
		all[key] = value
	}
	return clusters.LayoutNode{Node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: all}}}
}

func symmetryOf(t testing.TB, steps string) *Symmetry {
	t.Helper()
	const head = "{apiVersion: landfall.test/v1, kind: Scenario, name: s, topology: {nodes: [" +
		"{name: one, labels: {rack: r1, row: w1, size: '1'}}, {name: two, labels: {rack: r2, row: w2, size: '2'}}, {name: three, labels: {rack: r3}}]}, steps: "
	parsed, err := scenario.Parse("s.yaml", []byte(head+steps+"}"), scenario.Options{AllowNoExpectation: true})
	if err != nil {
		t.Fatal(err)
	}
	return NewSymmetry(parsed...)
}

func TestWhatTellsNodesApart(t *testing.T) {
	pod := func(spec string) string {
		return "[{apply: [{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: one, image: x}], " + spec + "}}]}]"
	}
	affinity := func(term string) string {
		return pod("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [" + term + "]}]}}}")
	}
	policy := func(spec string) string {
		return "[{apply: [{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: " + spec + "}]}]"
	}
	for steps, apart := range map[string]bool{
		pod(""):                                                                                    false,
		pod("nodeSelector: {rack: r1}"):                                                            true,
		pod("nodeSelector: {rack: r3}"):                                                            false,
		pod("nodeName: two"):                                                                       true,
		"[{drain: node/one}]":                                                                      true,
		"[{removeNodes: [two]}]":                                                                   true,
		"[{label: {node/three: rack=r1}}]":                                                         true,
		"[{addNodes: [{name: four, labels: {rack: r2}}]}]":                                         true,
		"[{expect: [{pods: pod/p, nodes: [one, two]}]}]":                                           false,
		"[{expect: [{pods: pod/p, nodes: [one, three]}]}]":                                         true,
		"[{expect: [{pods: pod/p, nodes: 'rack in (r1, r2)'}]}]":                                   false,
		"[{expect: [{pods: pod/p, notNodes: rack=r2}]}]":                                           true,
		"[{expect: [{pods: pod/p, perNode: {one: 1, two: 1}}]}]":                                   false,
		"[{expect: [{pods: pod/p, perNode: {one: 1, two: 2}}]}]":                                   true,
		"[{expect: [{pods: pod/p, spread: {by: rack, domains: 1}}]}]":                              false,
		"[{expect: [{object: pod/p, matches: {spec: {nodeName: one}}}]}]":                          true,
		affinity("{key: rack, operator: In, values: [r1, r2]}"):                                    false,
		affinity("{key: size, operator: Gt, values: ['0']}"):                                       true,
		policy(`{matchConstraints: {resourceRules: [{resources: [pods/binding]}]}}`):               true,
		policy(`{validations: [{expression: "object.spec.nodeSelector.rack == 'r' + params.n"}]}`): true,
		policy(`{validations: [{expression: "object.spec.replicas < 3"}]}`):                        false,
	} {
		s := symmetryOf(t, steps)
		one, two := node("one", "rack=r1", "row=w1", "size=1"), node("two", "rack=r2", "row=w2", "size=2")
		NewWithT(t).Expect(s.Class(one) != s.Class(two)).To(Equal(apart), steps)
	}
}

// grid has racks and rows that cross, which makes its symmetries hard to find.
type grid struct{ racks, rows, pods []int }

func (g grid) layout() (layout clusters.Layout) {
	for i := range g.pods {
		name := fmt.Sprint("n", i)
		layout.Nodes = append(layout.Nodes, node(name, fmt.Sprint("rack=k", g.racks[i]), fmt.Sprint("row=k", g.rows[i])))
		for range g.pods[i] {
			layout.Facts = append(layout.Facts, clusters.Fact{Node: name, What: "web"})
		}
	}
	return layout
}

// same tries every way to pair the nodes.
func (g grid) same(other grid, paired []int) bool {
	i := len(paired)
	if i == len(g.pods) {
		return true
	}
	for j := range other.pods {
		fits := !slices.Contains(paired, j) && g.pods[i] == other.pods[j]
		for a, b := range paired {
			fits = fits && (g.racks[a] == g.racks[i]) == (other.racks[b] == other.racks[j]) &&
				(g.rows[a] == g.rows[i]) == (other.rows[b] == other.rows[j])
		}
		if fits && g.same(other, append(paired, j)) {
			return true
		}
	}
	return false
}

func TestEqualKeysMeanTheSameLayout(t *testing.T) {
	NewWithT(t).Expect(flag.Set("rapid.seed", "1")).To(Succeed())
	s := symmetryOf(t, "[{expect: [{pods: pod/p, spread: {by: rack, domains: 1}}, {pods: pod/p, spread: {by: row, domains: 1}}]}]")
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(2, 6).Draw(t, "size")
		draw := func(most int) []int { return rapid.SliceOfN(rapid.IntRange(0, most), size, size).Draw(t, "values") }
		first := grid{racks: draw(2), rows: draw(2), pods: draw(2)}
		for range 20 {
			second := grid{racks: first.racks, rows: first.rows, pods: rapid.Permutation(first.pods).Draw(t, "pods")}
			equal, same := s.Key(first.layout()) == s.Key(second.layout()), first.same(second, nil)
			if equal && !same {
				t.Fatalf("%v and %v have one key", first, second)
			}
			// With only one kind of domain, no symmetry is missed either.
			first, second.rows = grid{racks: first.racks, rows: make([]int, size), pods: first.pods}, make([]int, size)
			if first.same(second, nil) != (s.Key(first.layout()) == s.Key(second.layout())) {
				t.Fatalf("%v and %v", first, second)
			}
			first.rows = draw(2)
		}
	})
}
