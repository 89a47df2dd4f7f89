package scheduler

import (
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

func TestARefusalEndsTheAttempt(t *testing.T) {
	e := newEvidence()
	feed(t, e, attempting)
	if !e.underWay["shop/web"] {
		t.Fatal("no attempt is under way")
	}
	feed(t, e, `"Unable to schedule pod; no fit; waiting" pod="shop/web" err="0/1 nodes: claim \"x\" pod=\"other\""`)
	if len(e.underWay) != 0 || !e.tried["shop/web"] || e.tried["other"] {
		t.Errorf("under way %v, tried %v", e.underWay, e.tried)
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
