package admission

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/engine/api"
)

func TestMutations(t *testing.T) {
	const main = `"f:containers":{"k:{\"name\":\"main\"}":{".":{},"f:name":{},"f:image":{},"f:imagePullPolicy":{},"f:resources":{}}}`
	for _, test := range []struct {
		name, sent, owned, stored string
		want                      []string
	}{
		{
			"defaults, canonical forms and omitted values", `"hostPID":false,"overhead":{"cpu":0.5},"containers":[{"name":"main"}]`,
			main + `,"f:overhead":{".":{},"f:cpu":{}}`, `"overhead":{"cpu":"500m"},"containers":[{"name":"main","imagePullPolicy":"Always","resources":{}}]`, nil,
		},
		{
			"a sidecar, a changed image and a filled default", `"containers":[{"name":"main","image":"a"}]`, main,
			`"containers":[{"name":"proxy"},{"name":"main","image":"mirror/a","resources":{"limits":{"cpu":"1"}}}]`,
			[]string{`spec.containers[proxy] >{"name":"proxy"}`, `spec.containers[main].image "a">"mirror/a"`, `spec.containers[main].resources.limits.cpu >"1"`},
		},
		{
			"removals", `"hostPID":true,"containers":[{"name":"main"}]`, main + `,"f:hostPID":{}`, `"containers":[]`,
			[]string{`spec.containers[] {"name":"main"}>`, `spec.hostPID true>`},
		},
		{
			"a map that is owned as a whole", `"nodeSelector":{"a":"b"}`, `"f:nodeSelector":{}`, `"nodeSelector":{"a":"b","c":"d"}`,
			[]string{`spec.nodeSelector.c >"d"`},
		},
		{
			"defaults in an object that is owned as a whole", `"matchConstraints":{"resourceRules":[{"resources":["pods"]}]}`, `"f:matchConstraints":{}`,
			`"matchConstraints":{"matchPolicy":"Equivalent","objectSelector":{},"resourceRules":[{"resources":["pods"],"scope":"*"}]}`, nil,
		},
		{
			"default tolerations", `"tolerations":[{"key":"a"}]`, `"f:tolerations":{}`,
			`"priority":0,"tolerations":[{"key":"a"},{"key":"node.kubernetes.io/not-ready","operator":"Exists","effect":"NoExecute","tolerationSeconds":300}]`, nil,
		},
		{
			"a replaced list", `"tolerations":[{"key":"a"}]`, `"f:tolerations":{}`, `"tolerations":[{"key":"b"}]`,
			[]string{`spec.tolerations [{"key":"a"}]>[{"key":"b"}]`},
		},
	} {
		reply := api.Reply{
			Operation: api.Create, Sent: []byte(`{"spec":{` + test.sent + `}}`),
			Stored: []byte(`{"kind":"Pod","metadata":{"uid":"1","managedFields":[{"fieldsV1":{"f:spec":{` + test.owned + `}}}]},"spec":{` + test.stored + `},"status":{"phase":"Pending"}}`),
		}
		var got []string
		for _, m := range mutations(result.ObjectID{Kind: "Pod"}, reply) {
			got = append(got, fmt.Sprintf("%s %s>%s", m.Path, string(m.Before), string(m.After)))
		}
		if difference := cmp.Diff(test.want, got); difference != "" {
			t.Errorf("%s: %s", test.name, difference)
		}
	}
}
