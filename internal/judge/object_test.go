package judge_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/judge"
)

func stored() *result.Observation {
	return changed(cluster(), func(c *result.Cluster) {
		c.Objects = []result.Object{
			{ID: id("pod/a"), Content: []byte(`{"apiVersion":"v1","kind":"Pod","metadata":{"labels":{"size":"1000m"}},"spec":{"priority":2,
				"volumes":[{"name":"v","emptyDir":{}}],"containers":[{"name":"a","resources":{"limits":{"cpu":"500m"}}},{"name":"b"}]}}`)},
			{ID: id("gadget/a"), Content: []byte(`{"apiVersion":"example.com/v1","kind":"Gadget","spec":{"cpu":"500m"}}`)},
			{ID: id("secret/a"), Content: []byte(`{"apiVersion":"v1","kind":"Secret","data":{"key":"hunter2"},
				"metadata":{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"hunter2"}}}`)},
		}
	})
}

func TestObjectExists(t *testing.T) {
	verify(t, stored(), &scenario.ExpectObject{Ref: ref("pod/a")}, "")
	verify(t, stored(), &scenario.ExpectObject{Ref: ref("pod/gone"), Absent: true}, "")
	verify(t, stored(), &scenario.ExpectObject{Ref: ref("pod/a"), Absent: true}, "absent")
	verify(t, stored(), &scenario.ExpectObject{Ref: ref("pod/typo"), Absent: true}, "object | never existed")
	verify(t, stored(), &scenario.ExpectObject{Ref: ref("pod/gone"), Matches: []byte(`{"spec":null}`)}, "object")
}

func TestMatches(t *testing.T) {
	for _, c := range [][3]string{
		{"pod", `{"spec":{"priority":2.0}}`, ""},
		{"pod", `{"spec":{"priority":"2"}}`, `matches | spec.priority: "2"`},
		{"pod", `{"spec":{"containers":[{"resources":{"limits":{"cpu":0.5}}},{}]}}`, ""},
		{"pod", `{"spec":{"containers":[{"resources":{"limits":{"cpu":"1"}}},{}]}}`, "matches | containers[0].resources.limits.cpu"},
		{"pod", `{"metadata":{"labels":{"size":"1"}}}`, "matches"},
		{"pod", `{"spec":{"containers":[{"name":"a"}]}}`, "matches | a list of 2"},
		{"pod", `{"spec":{"containers":[{"name":"b"},{"name":"a"}]}}`, "matches matches"},
		{"pod", `{"spec":{"affinity":null,"tolerations":[],"nodeSelector":{},"hostNetwork":false}}`, ""},
		{"pod", `{"metadata":{"annotations":{"a":null}}}`, ""},
		{"pod", `{"spec":{"priority":null}}`, "matches"},
		{"pod", `{"spec":{"afinity":null,"toleratoins":[]}}`, "matches matches | no such field"},
		{"pod", `{"spec":{"automountServiceAccountToken":false}}`, "matches"},
		{"pod", `{"metadata":{"labels":{}}}`, "matches"},
		{"pod", `{"spec":{"volumes":[{"emptyDir":{},"secret":null}]}}`, ""},
		{"pod", `{"spec":{"volumes":[{"secret":{}}]}}`, "matches"},
		{"gadget", `{"spec":{"cpu":"500m","gpu":null}}`, ""},
		{"gadget", `{"spec":{"cpu":0.5}}`, "matches"},
		{"gadget", `{"spec":{"items":[]}}`, "matches | write null"},
		{"gadget", `{"sepc":{"cpu":null}}`, "matches"},
		{"secret", `{"data":{"key":"hunter2"}}`, ""},
	} {
		t.Run(c[1], func(t *testing.T) {
			verify(t, stored(), &scenario.ExpectObject{Ref: ref(c[0] + "/a"), Matches: []byte(c[1])}, c[2])
		})
	}
}

func TestSecretValuesAreNeverShown(t *testing.T) {
	for _, matches := range []string{
		`{"data":{"key":"hunter3"}}`, `{"data":null}`, `{"data":"hunter3"}`, `{"stringData":{"key":"hunter3"}}`, `{"metadata":null}`,
		`{"metadata":{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"hunter3"}}}`,
	} {
		expect := &scenario.ExpectObject{Ref: ref("secret/a"), Matches: []byte(matches)}
		check, err := judge.Expectation(input(stored(), expect), expect)
		if err != nil || !check.Failed() || strings.Contains(fmt.Sprint(check), "hunter") {
			t.Errorf("%s: got %+v, error %v", matches, check, err)
		}
	}
}
