package scheduler

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
)

func feed(t *testing.T, e *evidence, lines ...string) {
	t.Helper()
	for _, line := range lines {
		r, ok := parseRecord([]byte("I0102 10:00:00.000000 7 schedule_one.go:1] " + line))
		if !ok {
			t.Fatalf("cannot parse %s", line)
		}
		e.take(r)
	}
}

const attempting = `"Attempting to schedule pod" pod="shop/web"`

func scored(node string, score int) []string {
	return []string{
		fmt.Sprintf(`"Plugin scored node for pod" logger="x" pod="shop/web" plugin="NodeAffinity" node=%q score=%d`, node, score),
		fmt.Sprintf(`"Calculated node's final score for pod" pod="shop/web" node=%q score=%d`, node, score),
	}
}

func bound(node string, feasible int) string {
	return fmt.Sprintf(`"Successfully bound pod to node" pod="shop/web" node=%q evaluatedNodes=9 feasibleNodes=%d`, node, feasible)
}

func TestScoresBecomeADecision(t *testing.T) {
	e := newEvidence()
	// The binding arrives before the log has been read.
	e.binding("shop/web", "uid")
	feed(t, e, slices.Concat([]string{attempting}, scored("c", 200), scored("a", 100), scored("b", 200), []string{bound("c", 3)})...)
	d := e.decisions["uid"]
	if got := fmt.Sprint(d.Eligible, d.Tied, d.Scores); got != "[a b c] [b] [{c 200 map[NodeAffinity:200]} {b 200 map[NodeAffinity:200]} {a 100 map[NodeAffinity:100]}]" {
		t.Error(got)
	}
	if len(e.attempts) != 0 {
		t.Error("the attempt is still open")
	}
}

func TestMissingScoresGiveNoDecision(t *testing.T) {
	e := newEvidence()
	e.binding("shop/web", "uid")
	feed(t, e, slices.Concat([]string{attempting}, scored("a", 1), scored("b", 1), []string{bound("a", 3)})...)
	if d, guessed := e.decisions["uid"]; guessed {
		t.Errorf("three nodes were feasible and two were scored, yet: %+v", d)
	}
}

func TestPreemptionTiesOnEqualCost(t *testing.T) {
	e := newEvidence()
	e.preemptions["uid"] = preemption{order: 1, costs: map[string]string{"a": "0 [1]", "b": "0 [1]", "c": "0 [1 1]"}}
	e.binding("shop/web", "uid")
	feed(t, e, attempting, bound("a", 1))
	if d := e.decisions["uid"]; !d.Preempted || fmt.Sprint(d.Eligible, d.Tied) != "[a b c] [b]" {
		t.Errorf("%+v", d)
	}
}

func TestARefusalEndsTheAttempt(t *testing.T) {
	e := newEvidence()
	if feed(t, e, attempting); e.attempts["shop/web"] == nil {
		t.Fatal("no attempt is open")
	}
	feed(t, e, `"Unable to schedule pod; no fit; waiting" pod="shop/web" err="0/1 nodes: claim \"x\" pod=\"other\""`)
	if got := e.verdicts["shop/web"]; len(e.attempts) != 0 || got != `0/1 nodes: claim "x" pod="other"` {
		t.Errorf("verdict %q, attempts %v", got, e.attempts)
	}
}

func FuzzRecord(f *testing.F) {
	f.Add(`a" node="b`, []byte(`I0102 x.go:1] "Successfully bound pod to node" pod="a\`))
	f.Fuzz(func(t *testing.T, value string, junk []byte) {
		if r, ok := parseRecord(junk); ok {
			newEvidence().take(r)
		}
		r, _ := parseRecord([]byte(`I] "m" err=` + strconv.Quote(value) + ` node="real"`))
		if value != "<" && r.text("err") != value || r.text("node") != "real" {
			t.Errorf("%q read as %q, with node %q", value, r.text("err"), r.text("node"))
		}
	})
}
