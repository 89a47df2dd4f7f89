package main

import (
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/harness/result"
)

func TestCompare(t *testing.T) {
	failed := func(field, actual string) result.Scenario {
		return result.Scenario{Status: result.Failed, Steps: []result.Step{{Checks: []result.Check{
			{Subject: "pods: deployment/web", Mismatches: []result.Mismatch{{Field: field, Actual: actual}}},
		}}}}
	}
	passed := result.Scenario{Status: result.Passed}
	errored := result.Scenario{Status: result.Errored, Problem: &result.Problem{Message: "etcd died"}}
	skipped := result.Scenario{Status: result.Skipped, Problem: &result.Problem{Message: "too many nodes"}}
	type runs = []result.Scenario
	for name, test := range map[string]struct {
		embedded, kind runs
		agree          bool
		prints         string
	}{
		"the same":           {runs{passed}, runs{passed}, true, "1 the same, 0 different, 0 skipped on kind\nembedded took 1s, kind 1m0s"},
		"the same failure":   {runs{failed("nodes", "web-a")}, runs{failed("nodes", "web-b")}, true, "1 the same"},
		"a skip":             {runs{passed, passed}, runs{passed, skipped}, true, "too many nodes"},
		"another status":     {runs{passed}, runs{failed("nodes", "")}, false, "failed; step 1, pods: deployment/web, nodes"},
		"another failure":    {runs{failed("running", "")}, runs{failed("nodes", "")}, false, "1 different"},
		"no verdict":         {runs{passed, errored}, runs{passed, errored}, false, "etcd died"},
		"only skips":         {runs{passed}, runs{skipped}, false, "0 the same"},
		"a missing scenario": {runs{passed, passed}, runs{passed}, false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			err := compare(&out, &result.Run{Scenarios: test.embedded, Duration: time.Second}, &result.Run{Scenarios: test.kind, Duration: time.Minute})
			if (err == nil) != test.agree || !strings.Contains(out.String(), test.prints) {
				t.Errorf("got %v and\n%s", err, &out)
			}
		})
	}
}
