package reports

import (
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/harness/result"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", "golden", name)
	if *update {
		must(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs (-want +got); if that is meant, run with -update:\n%s", path, diff)
	}
}

func render(t testing.TB, write format, run *result.Run) string {
	t.Helper()
	var b strings.Builder
	must(t, write(&b, run))
	return b.String()
}

func live(options TerminalOptions) format {
	return func(w io.Writer, run *result.Run) error {
		terminal := NewTerminal(w, options)
		terminal.Begin(len(run.Scenarios))
		for _, s := range run.Scenarios {
			terminal.Started(s.Name)
			terminal.Finished(s)
		}
		terminal.End(run)
		return nil
	}
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, clip(got, 6000))
		}
	}
}

func TestGoldenReports(t *testing.T) {
	t.Setenv("GITHUB_WORKSPACE", "")
	runs := map[string]*result.Run{
		"mixed": mixedRun(), "matrix": matrixRun(), "diff": diffRun(), "coverage": coverageRun(),
		"warnings": warningRun(), "explained": explainedRun(),
	}
	formats := map[string]format{".txt": live(TerminalOptions{}), ".xml": writeJUnit, ".md": writeMarkdown, ".annotations": Annotations}
	for name, run := range runs {
		for extension, write := range formats {
			golden(t, name+extension, render(t, write, run))
		}
	}
	verbose := coverageRun()
	verbose.Scenarios = []result.Scenario{mixedRun().Scenarios[0], fleetScenario()}
	golden(t, "verbose.txt", render(t, live(TerminalOptions{Verbose: true}), verbose))
}

func TestGoldenExplain(t *testing.T) {
	var b strings.Builder
	for _, s := range []result.Scenario{pendingScenario(), tieScenario(), fleetScenario(), admissionScenario(), largeScenario(1000)} {
		b.WriteString("=== " + s.Name + "\n")
		must(t, Explain(&b, s.Steps[len(s.Steps)-1].Observation))
	}
	golden(t, "explain.txt", b.String())
}

func TestAThousandNodesFold(t *testing.T) {
	golden(t, "large.txt", Failures(largeScenario(1000))+Failures(byRack(largeScenario(1000))))
}

func TestNotesWarningsAndSkipsReachEveryReport(t *testing.T) {
	for _, write := range []format{live(TerminalOptions{}), writeJUnit, writeJSON, writeMarkdown, writeHTML, Annotations} {
		contains(t, render(t, write, mixedRun()), "skipped the Helm test hook", "serviceAccount is deprecated",
			"this provider has no reports", "needs real containers", "panic: out of memory")
	}
}

func TestAnInterruptedRunIsNeverShownAsGreen(t *testing.T) {
	run := runOf(scenarioOf("first", result.Passed))
	run.Interrupted = true
	for _, write := range []format{live(TerminalOptions{}), writeJUnit, writeJSON, writeMarkdown, writeHTML, Annotations} {
		contains(t, render(t, write, run), "interrupted")
	}
	contains(t, render(t, writeJUnit, run), `errors="1"`)
}

func BenchmarkHTMLOfAThousandUnlikeNodes(b *testing.B) {
	run := runOf(byRack(largeScenario(1000)))
	for b.Loop() {
		must(b, writeHTML(io.Discard, run))
	}
}
