// Package specs runs scenario files as Ginkgo specs, and lends the same warm clusters to specs
// written in Go. Under ginkgo -p each process has clusters of its own.
//
//	func TestPolicies(t *testing.T) {
//		specs.New(t, harness.Options{}).Scenarios("scenarios")
//		RunSpecs(t, "Policies")
//	}
package specs

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/kyvernotest"
	"github.com/landfall/landfall/reports"
)

// Suite keeps clusters warm from one spec to the next.
type Suite struct {
	t      testing.TB
	runner *harness.Runner
	input  scenario.Options
}

// New is called before RunSpecs, in the same test. It starts nothing until a spec needs it, and
// stops every cluster when the test ends.
func New(t testing.TB, options harness.Options) *Suite {
	t.Helper()
	runner, err := harness.NewRunner(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := runner.Close(); err != nil {
			t.Error(err)
		}
	})
	return &Suite{t: t, runner: runner, input: kyvernotest.Enable(scenario.Options{AllowOutside: options.AllowOutside})}
}

// Scenarios adds a spec for each scenario and kyverno-test.yaml in the files and folders. Each has
// the label "scenario", and the scenario's own as key:value. Bad input, or no scenario at all,
// ends the test at once.
func (s *Suite) Scenarios(paths ...string) *Suite {
	s.t.Helper()
	scenarios, err := scenario.Load(paths, s.input)
	if err != nil {
		s.t.Fatal(err)
	}
	// Ginkgo shuffles only the top level, so one container keeps together what shares clusters.
	ginkgo.Describe("Scenario", ginkgo.Offset(1), ginkgo.Label("scenario"), func() {
		for _, one := range s.runner.Grouped(scenarios) {
			at := types.CodeLocation{FileName: one.Source.File, LineNumber: one.Source.Line}
			ginkgo.It(one.Name, at, labelsOf(one), func(ctx ginkgo.SpecContext) { s.run(ctx, one) })
		}
	})
	return s
}

// labelsOf replaces the slash of a key's prefix, which Ginkgo does not allow.
func labelsOf(s *scenario.Scenario) ginkgo.Labels {
	labels := ginkgo.Labels{}
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		labels = append(labels, strings.TrimSuffix(strings.ReplaceAll(key, "/", ".")+":"+s.Labels[key], ":"))
	}
	return labels
}

func (s *Suite) run(ctx context.Context, one *scenario.Scenario) {
	run, err := s.runner.Run(ctx, []*scenario.Scenario{one}, harness.RunOptions{Brief: true})
	if err != nil {
		ginkgo.Fail(err.Error())
	}
	outcome := run.Scenarios[0]
	for _, note := range outcome.Notes {
		ginkgo.GinkgoWriter.Println(reports.Printable(note.Source.String() + ": note: " + note.Message))
	}
	switch outcome.Status {
	case result.Passed:
		if warnings := reports.Warnings(outcome); warnings != "" {
			ginkgo.AddReportEntry("Pods that do not run", warnings)
		}
	case result.Skipped:
		ginkgo.Skip(reports.Failures(outcome))
	default:
		ginkgo.Fail(reports.Failures(outcome))
	}
}

// Environment returns clusters with no trace of earlier use, for the present spec alone or, from
// a BeforeAll, for its container. Do not close them. If the provider cannot express the topology,
// the spec is skipped with the reason.
func (s *Suite) Environment(ctx context.Context, topology clusters.Topology) *harness.Environment {
	ginkgo.GinkgoHelper()
	env, giveBack, err := s.runner.Lend(ctx, topology)
	if err != nil {
		status, problem := harness.Classify(err)
		text := reports.Failures(result.Scenario{Status: status, Problem: problem})
		if status == result.Skipped {
			ginkgo.Skip(text)
		}
		ginkgo.Fail(text)
	}
	ginkgo.DeferCleanup(giveBack)
	return env
}
