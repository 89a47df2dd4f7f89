package clusters_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters"
)

func TestValidateNamesTheField(t *testing.T) {
	for _, test := range [][2]string{
		{`{"nodes":[{"name":"a","count":2},{"name":"a-2"}]}`, `nodes[1].name: Duplicate value: "a-2"`},
		{`{"nodes":[{}]}`, `nodes[0].name: Required`},
		{`{"nodes":[{"name":"A_b"}]}`, `nodes[0].name: Invalid`},
		{`{"nodes":[{"name":"` + strings.Repeat("a", 61) + `","count":10}]}`, `hostname label`},
		{`{"nodes":[{"name":"a","count":0}]}`, `nodes[0].count: Invalid`},
		{`{"nodes":[{"name":"a","count":9223372036854775807},{"name":"b","count":9}]}`, `limit is 10000 nodes`},
		{`{"nodes":[{"name":"a","labels":{"a b":"c"}}]}`, `nodes[0].labels[a b]: Invalid`},
		{`{"nodes":[{"name":"a","labels":{"a":"b c"}}]}`, `Invalid value: "b c"`},
		{`{"nodes":[{"name":"a","taints":["a=b"]}]}`, `taints[0]: Invalid value: "a=b": has no effect`},
		{`{"nodes":[{"name":"a","taints":["a=b:Never"]}]}`, `the effect must be`},
		{`{"nodes":[{"name":"a","taints":["node.kubernetes.io/memory-pressure:NoSchedule"]}]}`, `would remove it at once`},
		{`{"nodes":[{"name":"a","taints":[":NoSchedule"]}]}`, `bad key`},
		{`{"nodes":[{"name":"a","taints":["a=b=c:NoSchedule"]}]}`, `bad value`},
		{`{"nodes":[{"name":"a","taints":["a=b:NoSchedule","a=c:NoSchedule"]}]}`, `taints[1]`},
		{`{"nodes":[{"name":"a","capacity":{"memory":"16GB"}}]}`, `capacity[memory]`},
		{`{"nodes":[{"name":"a","capacity":{"cpu":"-1"}}]}`, `not negative`},
		{`{"nodes":[{"name":"a","capacity":{"pods":"1.5"}}]}`, `whole number`},
		{`{"karmada":{"version":"1.19"}}`, `karmada: Forbidden`},
		{`{"members":[]}`, `members: Required`},
		{`{"members":[{"name":"a"}],"nodes":[{"name":"a"}]}`, `nodes: Forbidden`},
		{`{"members":[{"name":"a"},{"name":"a"}]}`, `members[1].name: Duplicate`},
		{`{"members":[{"name":"a.b"}]}`, `members[0].name: Invalid`},
		{`{"members":[{"name":"` + strings.Repeat("a", 49) + `"}]}`, `48`},
		{`{"members":[{"name":"a","region":"a b"}]}`, `members[0].region`},
		{`{"members":[{"name":"a","zones":[""]}]}`, `members[0].zones[0]`},
		{`{"members":[{"name":"a","nodes":[{"name":"n","count":6000}]},{"name":"b","nodes":[{"name":"n","count":6000}]}]}`, `limit is 10000 nodes`},
		{`{"members":[` + strings.Repeat(`{},`, clusters.MaxMembers) + `{}]}`, `limit is 50 members`},
	} {
		var topology clusters.Topology
		if err := json.Unmarshal([]byte(test[0]), &topology); err != nil {
			t.Fatal(err)
		}
		if errs := topology.Validate(); len(errs) != 1 || !strings.Contains(errs[0].Error(), test[1]) {
			t.Errorf("%s: got %v, want one error with %q", test[0], errs, test[1])
		}
	}
}

func TestParseTaintsReadsKubectlsForms(t *testing.T) {
	got, err := clusters.ParseTaints([]string{"a.io/b=c:NoSchedule", "a.io/b:NoExecute", "d=:PreferNoSchedule"})
	want := []corev1.Taint{
		{Key: "a.io/b", Value: "c", Effect: corev1.TaintEffectNoSchedule},
		{Key: "a.io/b", Effect: corev1.TaintEffectNoExecute},
		{Key: "d", Effect: corev1.TaintEffectPreferNoSchedule},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestZones(t *testing.T) {
	groups := []clusters.NodeGroup{{Name: "w", Count: new(2), Zones: []string{"a", "B"}}, {Name: "db", Zones: []string{"a"}}}
	nodes, err := clusters.ExpandNodes(groups)
	var got []string
	for _, node := range nodes {
		got = append(got, node.Name+":"+node.Labels["topology.kubernetes.io/zone"])
	}
	if want := "w-a-1:a w-a-2:a w-b-1:B w-b-2:B db-a:a"; strings.Join(got, " ") != want || err != nil {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
	for want, group := range map[string]clusters.NodeGroup{
		"Duplicate":        {Name: "w", Zones: []string{"a", "a"}},
		"list a zone":      {Name: "w", Zones: []string{}},
		"keep one":         {Name: "w", Zones: []string{"a"}, Labels: map[string]string{"topology.kubernetes.io/zone": "b"}},
		"at least 1":       {Name: "w", Count: new(0), Zones: []string{"a"}},
		"the limit is":     {Name: "w", Count: new(clusters.MaxNodes), Zones: []string{"a", "b"}},
		"fit the hostname": {Name: "w", Zones: []string{strings.Repeat("a", 63), "b"}},
	} {
		if errs := (clusters.Topology{Nodes: []clusters.NodeGroup{group}}).Validate(); len(errs) != 1 || !strings.Contains(errs[0].Error(), want) {
			t.Errorf("got %v, want one error with %q", errs, want)
		}
	}
}
