package reports

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/landfall/landfall/harness/result"
)

func TestTheExtensionChoosesTheFormat(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new", "folder")
	starts := map[string]string{"r.xml": "<?xml", "r.JSON": `{"format":1`, "r.md": "## ", "r.html": "<!doctype html>"}
	for name, start := range starts {
		path := filepath.Join(folder, name)
		must(t, CheckPath(path))
		must(t, WriteFile(path, &result.Run{}))
		got, err := os.ReadFile(path)
		must(t, err)
		if !strings.HasPrefix(strings.TrimSpace(string(got)), start) {
			t.Errorf("%s starts %.30q", name, got)
		}
	}
	if files, _ := os.ReadDir(folder); len(files) != len(starts) {
		t.Errorf("the folder holds %v", files)
	}
}

func TestAPathThatCannotBeWrittenIsRefused(t *testing.T) {
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "file"), nil, 0o644))
	must(t, os.Mkdir(filepath.Join(folder, "folder.xml"), 0o755))
	for name, want := range map[string]string{"r.txt": "must end in .xml", "file/r.xml": "not a directory", "folder.xml": "not a regular file"} {
		path := filepath.Join(folder, name)
		contains(t, fmt.Sprint(CheckPath(path)), path, want)
		contains(t, fmt.Sprint(WriteFile(path, mixedRun())), path, want)
	}
}

func TestAFailedWriteKeepsTheOldReport(t *testing.T) {
	path := filepath.Join(t.TempDir(), "r.json")
	must(t, WriteFile(path, mixedRun()))
	broken := runOf(admissionScenario())
	broken.Scenarios[0].Steps[0].Observation.Requests[1].Mutations[0].After = json.RawMessage("{")
	if WriteFile(path, broken) == nil {
		t.Error("no error")
	}
	kept, err := ReadJSON(path)
	must(t, err)
	if diff := cmp.Diff(mixedRun(), kept); diff != "" {
		t.Error(diff)
	}
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

// The sample is never rewritten: it stands for the reports that users have stored.
func TestFormatOneOpensWhole(t *testing.T) {
	const path = "testdata/format-1.json"
	run, err := ReadJSON(path)
	must(t, err)
	stored, err := os.ReadFile(path)
	must(t, err)
	var want, got any
	must(t, json.Unmarshal(stored, &want))
	must(t, json.Unmarshal([]byte(render(t, writeJSON, run)), &got))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestReadJSON(t *testing.T) {
	const valid = `{"format": 1, "scenarios": [{"name": "a"}]}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(valid)
	must(t, err)
	for content, want := range map[string]string{
		"\ufeff" + valid:                   "<nil>",
		utf16:                              "<nil>",
		`{"format": 2, "scenarios": "no"}`: "has format 2, but this Landfall reads only up to 1",
		`{"started": 5, "format": 2}`:      "has format 2",
		`{"kind": "List"}`:                 `it has no "format"`,
		valid[:20]:                         "unexpected end",
		"<testsuites/>":                    "not a JSON report",
	} {
		path := filepath.Join(t.TempDir(), "r.json")
		must(t, os.WriteFile(path, []byte(content), 0o644))
		_, err := ReadJSON(path)
		contains(t, fmt.Sprint(err), want)
	}
}

func TestJUnitHasOneCaseForEachExecution(t *testing.T) {
	var report junitReport
	must(t, xml.Unmarshal([]byte(render(t, writeJUnit, matrixRun())), &report))
	names, identities := map[string]int{}, map[string]bool{}
	for _, suite := range report.Suites {
		for _, c := range suite.Cases {
			names[c.Name]++
			identities[c.Classname+c.Name] = true
		}
	}
	if !cmp.Equal(names, map[string]int{"steady": 4, "lucky": 4}) || len(identities) != 8 || report.Failures != 2 {
		t.Errorf("names %v, identities %v, %d failures", names, identities, report.Failures)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	run := mixedRun()
	run.Scenarios[1].Steps[1].Checks[0].Mismatches[0].Why = strings.Repeat("long ", 100000)
	for i := range 1500 {
		failed := pendingScenario()
		failed.Name = fmt.Sprintf("failure-%d", i)
		run.Scenarios = append(run.Scenarios, scenarioOf(fmt.Sprintf("pass-%d", i), result.Passed), failed)
	}
	got := render(t, writeMarkdown, run)
	if len(got) >= 65000 {
		t.Errorf("%d bytes", len(got))
	}
	contains(t, got, "#### third-replica-runs: failed", "#### failure-0: failed", "skipped the Helm test hook", "rows left out")
	shown := strings.Count(got, ": failed\n")
	contains(t, got, fmt.Sprintf("Left out to fit a comment: %d under Failures", 1506-shown))
}

func TestAnnotationsNameFilesFromTheCheckoutsRoot(t *testing.T) {
	root := t.TempDir()
	must(t, os.Mkdir(filepath.Join(root, "policies"), 0o755))
	t.Chdir(filepath.Join(root, "policies"))
	t.Setenv("GITHUB_WORKSPACE", root)
	contains(t, render(t, Annotations, runOf(pendingScenario())), "::error file=policies/third-replica-runs.yaml,line=13,")
}

func TestAReportIsWrittenThroughALink(t *testing.T) {
	folder := t.TempDir()
	link := filepath.Join(folder, "link.json")
	must(t, os.Symlink("out/real.json", link))
	for range 2 {
		must(t, WriteFile(link, mixedRun()))
		_, err := ReadJSON(filepath.Join(folder, "out", "real.json"))
		must(t, err)
		_, err = os.Readlink(link)
		must(t, err)
	}
}
