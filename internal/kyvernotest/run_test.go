package kyvernotest

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	suite "github.com/landfall/landfall/internal/run"
)

// TestOnACluster runs testdata against the real Kyverno. A result holds unless its line ends in
// "# fails: PATTERN" or "# skipped: PATTERN". Each that holds is also tried with the four other
// results, none of which may.
func TestOnACluster(t *testing.T) {
	scenarios, err := scenario.Load([]string{"testdata"}, Enable(scenario.Options{}))
	if err != nil || len(scenarios) != 9 {
		t.Fatalf("%d files: %v", len(scenarios), err)
	}
	runner, err := suite.NewRunner(engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = runner.Close() }()
	for _, s := range scenarios {
		t.Run(s.Name, func(t *testing.T) {
			wants := wantsOf(t, s.Driver.(*test))
			run, err := runner.Run(t.Context(), []*scenario.Scenario{s}, suite.Options{})
			if err != nil {
				t.Fatal(err)
			}
			outcome, status := run.Scenarios[0], result.Failed
			if strings.Contains(s.Name, "mocked") {
				status = result.Skipped
			}
			if outcome.Status != status || len(outcome.Steps[0].Checks) != len(wants) {
				t.Fatalf("status %s, want %s with %d checks: %+v", outcome.Status, status, len(wants), outcome.Problem)
			}
			for i, check := range outcome.Steps[0].Checks {
				if got := verdictOf(check); !regexp.MustCompile("(?s)^" + wants[i]).MatchString(got) {
					t.Errorf("%s: %s\n got: %s\nwant: %s", check.Source, check.Subject, got, wants[i])
				}
			}
			// Every value of a Secret starts with "hush-", which is aHVzaC in base64.
			if stored, _ := json.Marshal(outcome); regexp.MustCompile(`hush-|aHVzaC`).Match(stored) {
				t.Errorf("the result has a Secret's value: %s", stored)
			}
		})
	}
}

// wantsOf returns a pattern for each expectation, and adds the wrong ones.
func wantsOf(t *testing.T, file *test) (wants []string) {
	t.Helper()
	text, err := os.ReadFile(file.source.File)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(text), "\n")
	var wrong []string
	for _, e := range slices.Clone(file.expectations) {
		if _, want, marked := strings.Cut(lines[e.check.Source.Line-1], " # "); marked {
			wants = append(wants, want)
			continue
		}
		wants = append(wants, "holds")
		for _, other := range only(statuses, func(s status) bool { return s != e.want }) {
			want := fmt.Sprintf("fails: result: (%s|no result) ", e.want)
			if e.operation == remove {
				want = "(fails|skipped)"
			}
			changed := e
			changed.want = other
			file.expectations, wrong = append(file.expectations, changed), append(wrong, want)
		}
	}
	return append(wants, wrong...)
}

func verdictOf(check result.Check) string {
	switch {
	case check.Failed():
		m := check.Mismatches[0]
		return fmt.Sprintf("fails: %s: %s (%s)", m.Field, m.Actual, m.Why)
	case check.Skipped != "":
		return "skipped: " + check.Skipped
	}
	return "holds"
}
