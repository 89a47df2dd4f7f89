package admission

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/harness/result"
)

func TestChanges(t *testing.T) {
	const (
		before = `{"metadata":{"resourceVersion":"1","labels":{"a":"1"}},"status":{"x":1},
			"spec":{"clusterIP":"10.0.0.1","args":["a"],"containers":[{"name":"main","image":"a"},{"name":"old"}]}}`
		after = `{"metadata":{"resourceVersion":"2","annotations":{"work.karmada.io/name":"w","note":"n"}},
			"spec":{"args":["a","b"],"containers":[{"name":"new"},{"name":"main","image":"a","resources":{"limits":{"cpu":"1"}}}]}}`
	)
	var got []string
	for _, m := range Changes("Service", []byte(before), []byte(after)) {
		got = append(got, fmt.Sprintf("%s %s>%s", m.Path, string(m.Before), string(m.After)))
	}
	want := []string{
		`metadata.annotations.note >"n"`, `metadata.labels.a "1">`, `spec.args ["a"]>["a","b"]`,
		`spec.containers[main].resources.limits.cpu >"1"`, `spec.containers[new] >{"name":"new"}`, `spec.containers[old] {"name":"old"}>`,
	}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

func TestInvokedNamesOnlyThePoliciesThatRanSince(t *testing.T) {
	metrics := func(counts ...int) (text []byte) {
		for i, n := range counts {
			const line = "apiserver_mutating_admission_policy_check_total{error_type=\"no_error\",policy=\"p%d\",policy_binding=\"b\"} %d\n"
			text = fmt.Appendf(text, line, i, n)
		}
		return text
	}
	got, err := Invoked([]string{"p0", "p1", "p3"}, metrics(4, 4, 4), metrics(4, 5, 5, 1))
	if want := []result.Rule{{Policy: "p1", Rule: "b"}, {Policy: "p3", Rule: "b"}}; err != nil || !cmp.Equal(want, got) {
		t.Errorf("got %v, %v", got, err)
	}
}
