package reports

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/landfall/landfall/harness/result"
)

// statements lists every piece of text in some blocks.
func statements(blocks []block) []string {
	var all []string
	for _, b := range blocks {
		all = append(append(all, b.Source.String(), b.Title), b.Log...)
		for _, f := range b.Facts {
			all = append(all, f.Label, f.Value)
		}
		if b.Table != nil {
			all = append(append(all, b.Table.Head...), b.Table.Omitted)
			for _, row := range b.Table.Rows {
				// A fixed-width table wraps a long cell, between the cells beside it.
				for _, c := range row {
					all = append(all, wrap(visibleLines(c.Text))...)
				}
			}
		}
		all = append(all, statements(b.Children)...)
	}
	return all
}

func textOfPage(t *testing.T, page string) string {
	root, err := html.Parse(strings.NewReader(page))
	must(t, err)
	var b strings.Builder
	for n := range root.Descendants() {
		if n.Type == html.TextNode && n.Parent.Data != "script" && n.Parent.Data != "style" {
			b.WriteString(n.Data)
		}
	}
	return b.String()
}

func textOfXML(t *testing.T, document string) string {
	var b strings.Builder
	for decoder := xml.NewDecoder(strings.NewReader(document)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return b.String()
		}
		must(t, err)
		if text, ok := token.(xml.CharData); ok {
			b.Write(text)
		}
	}
}

// readings has what a reader sees of a run in each format, with no white space.
func readings(t *testing.T, run *result.Run, options TerminalOptions) map[string]string {
	all := map[string]string{
		"terminal": render(t, live(options), run),
		"JUnit":    textOfXML(t, render(t, writeJUnit, run)),
		"Markdown": textOfPage(t, asGitHubWould(t, render(t, writeMarkdown, run))),
		"HTML":     textOfPage(t, render(t, writeHTML, run)),
	}
	for name, text := range all {
		all[name] = squeeze(text)
	}
	return all
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

func everyFormatSays(t *testing.T, run *result.Run, options TerminalOptions, wants ...string) {
	t.Helper()
	for name, got := range readings(t, run, options) {
		for _, want := range wants {
			if !strings.Contains(got, squeeze(want)) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
	}
}

func TestEveryFormatHasTheFactsOfTheView(t *testing.T) {
	for _, run := range []*result.Run{mixedRun(), matrixRun(), diffRun(), coverageRun(), warningRun(), explainedRun()} {
		v := viewOf(run)
		var blocks []block
		said := []string{v.Summary}
		for _, s := range v.Scenarios {
			blocks, said = append(blocks, s.Blocks...), append(said, s.Outcomes)
		}
		for _, s := range v.Sections {
			blocks = append(blocks, s.Blocks...)
		}
		everyFormatSays(t, run, TerminalOptions{}, append(said, statements(mainOf(blocks))...)...)
		everyFormatSays(t, run, TerminalOptions{Verbose: true}, statements(blocks)...)

		stored, err := decodeRun([]byte(render(t, writeJSON, run)))
		must(t, err)
		if render(t, writeHTML, stored) != render(t, writeHTML, run) {
			t.Error("JSON lost a fact of the view")
		}
	}
}

func TestAPassHidesNothing(t *testing.T) {
	run := warningRun()
	everyFormatSays(t, run, TerminalOptions{},
		"1 Pod Pending (deployment/web)", "1, 2, where no expectation names it", "statefulset/db: its Pods are refused", "exceeded quota",
		"statefulset-controller may not update statefulsets/status", "frozen",
		"1 Pod unable to start (pod/loner)", `secret "key" not found`, "database/big: not placed", "no operator runs", "assumed: namespaces: namespace/shop",
		"proved in 7 outcomes", "sampled in 64 outcomes", "(1 proved, 1 sampled, 1 with Pods that do not run)")
	contains(t, render(t, Annotations, run), "::warning file=leaves-some.yaml,line=5,", "exceeded quota", "no operator runs", "namespace/shop")
	contains(t, render(t, writeMarkdown, run), "## ⚠️")
	contains(t, Warnings(run.Scenarios[0]), "exceeded quota")

	// As the runner leaves it when no report is asked for.
	before := render(t, live(TerminalOptions{}), run)
	for _, step := range run.Scenarios[0].Steps {
		step.Observation.Clusters = step.Unchecked()
	}
	if after := render(t, live(TerminalOptions{}), run); after != before {
		t.Errorf("a brief result reads\n%s\nand a whole one\n%s", after, before)
	}
}

func TestWhatACheckNamesIsNoWarning(t *testing.T) {
	run := warningRun()
	step := &run.Scenarios[0].Steps[0]
	step.Observation.Clusters[0].NotPlaced = nil
	named := podsCheck("a.yaml", step.Observation)
	named.Focus.Pods = append(named.Focus.Pods, result.PodID{Namespace: "default", Name: "loner"})
	named.Focus.Refused = []result.WorkloadID{{Cluster: "elsewhere", Object: db}}
	step.Checks = []result.Check{named}
	if got := step.Unchecked(); len(got) != 1 || len(got[0].Pods) > 0 || len(got[0].Workloads) != 1 {
		t.Errorf("got %+v, want only the refusal, which is named in another cluster", got)
	}
	named.Focus.Refused[0].Cluster = ""
	run.Scenarios[0].Steps = run.Scenarios[0].Steps[:1]
	if got := Warnings(run.Scenarios[0]); got != "" || runTone(run) != good {
		t.Errorf("got %q", got)
	}
	everyFormatSays(t, run, TerminalOptions{Verbose: true}, "exceeded quota", "1 Pod Pending")
	step.Checks[0].Skipped = "no evidence"
	contains(t, Warnings(run.Scenarios[0]), "exceeded quota")
}

func TestAFailureShowsTheChoicesThatLedToIt(t *testing.T) {
	s := pendingScenario()
	s.Steps[0].Choices = []result.Choice{{Text: "db-0 went to db-1", Decisive: true}, {Text: "cache-0 went to hdd-2"}}
	s.Steps[1].Choices = []result.Choice{{Text: "web-a went to ssd-1", Decisive: true}}
	everyFormatSays(t, runOf(s), TerminalOptions{}, "db-0 went to db-1", "web-a went to ssd-1")
	everyFormatSays(t, runOf(s), TerminalOptions{Verbose: true}, "cache-0 went to hdd-2")
	if strings.Contains(Failures(s), "cache-0") {
		t.Error("a choice that did not matter is part of the failure")
	}
}

func TestAFailedStepKeepsItsOtherDenials(t *testing.T) {
	s := pendingScenario()
	denied := result.Request{Object: db, Verdict: result.Denied, Denials: []result.Denial{{Policy: "no-root", Message: "runs as root"}}}
	s.Steps[1].Observation.Requests = []result.Request{denied}
	everyFormatSays(t, runOf(s), TerminalOptions{}, "no-root", "runs as root")
}

func TestMutationsNameTheirRules(t *testing.T) {
	s := fleetScenario()
	s.Steps[0].Observation.Clusters[2].Mutated = []result.Mutated{{
		Object: web, Stage: result.StageOverride, By: []result.Rule{{Policy: "overridepolicy/mirror", Rule: "overrideRules[0]"}},
		Mutations: []result.Mutation{{Path: "spec.paused", After: json.RawMessage("true")}},
	}}
	everyFormatSays(t, runOf(s), TerminalOptions{}, "was overridden in west", "overridepolicy/mirror, rule overrideRules[0]", "spec.paused set to true")
}

func TestTheSameCauseIsReportedOnce(t *testing.T) {
	run := floodRun()
	for _, write := range []format{live(TerminalOptions{}), Annotations} {
		got := render(t, write, run)
		for pattern, want := range map[string]int{"c\\d+: v1beta1 is deprecated": 1, "same cause: +29 more": 2, "expected: ": 2, "owner is missing": 2} {
			if n := len(regexp.MustCompile(pattern).FindAllString(got, -1)); n != want {
				t.Errorf("%q is there %d times, want %d:\n%s", pattern, n, want, got)
			}
		}
	}
	everyFormatSays(t, run, TerminalOptions{Verbose: true}, "configmap/c29")
}

// floodRun has thirty objects that are refused for one cause and warned of alike, and one that is refused for another.
func floodRun() *result.Run {
	step := result.Step{Action: "apply app.yaml", Observation: &result.Observation{}}
	for i := range 31 {
		id := result.ObjectID{Kind: "ConfigMap", Name: fmt.Sprint("c", i)}
		request := result.Request{
			Object: id, Source: line("app.yaml", i+1), Verdict: result.Denied, Warnings: []string{"v1beta1 is deprecated"},
			Message: fmt.Sprintf("configmaps %q is forbidden: the team is missing", id.Name),
		}
		if i == 30 {
			request.Message, request.Warnings = `configmaps "c30" is forbidden: the owner is missing`, nil
		}
		step.Observation.Requests = append(step.Observation.Requests, request)
		step.Checks = append(step.Checks, result.Check{
			Subject: "admission: " + id.String(), Source: request.Source, Focus: result.Focus{Object: id},
			Mismatches: []result.Mismatch{{Field: "verdict", Expected: "admitted", Actual: "denied", Why: request.Message}},
		})
	}
	return runOf(scenarioOf("flood", result.Failed, step))
}
