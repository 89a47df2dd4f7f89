package scheduler

import (
	"strings"
	"testing"
)

func TestARecordOfSeveralLinesEndsItsPodsAttempt(t *testing.T) {
	const log = `E0101 1 schedule_one.go:1] "Error scheduling pod; retrying" err=<
	denied the request:
	] "Successfully bound pod to node" pod="shop/other"
 > pod="shop/web"`
	var j joiner
	e := newEvidence()
	for line := range strings.SplitSeq(log, "\n") {
		if r, ok := parseRecord(j.join([]byte(line))); ok {
			e.take(r)
		}
	}
	if len(e.tried) != 1 || !e.tried["shop/web"] {
		t.Errorf("got %v", e.tried)
	}
}
