package specs_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/specs"
)

// folder tells this program, when it runs itself again, which scenarios to make a suite of.
const folder = "LANDFALL_TEST_FOLDER"

func TestScenariosBecomeSpecs(t *testing.T) {
	if path := os.Getenv(folder); path != "" {
		specs.New(t, harness.Options{}).Scenarios(path)
		ginkgo.RunSpecs(t, "inner")
		return
	}
	inner := func(path string, flags ...string) string {
		t.Setenv(folder, path)
		output, err := exec.CommandContext(t.Context(), os.Args[0], flags...).CombinedOutput()
		if err == nil {
			t.Fatalf("the suite of %s passed:\n%s", path, output)
		}
		return string(output)
	}
	if output := inner(t.TempDir()); !strings.Contains(output, "no scenario found") {
		t.Errorf("an empty folder gives:\n%s", output)
	}

	report := filepath.Join(t.TempDir(), "report.json")
	output := inner("testdata", "-ginkgo.json-report="+report, "-ginkgo.label-filter=example.com.team: containsAny shop")
	var reports []types.Report
	if text, err := os.ReadFile(report); err != nil || json.Unmarshal(text, &reports) != nil {
		t.Fatalf("there is no report: %v\n%s", err, output)
	}
	got := reports[0].SpecReports
	wants := []struct {
		name, message string
		state         types.SpecState
		line          int
	}{
		{"holds", "", types.SpecStatePassed, 1},
		{"fails", "mixed.scenario.yaml:17: pods: deployment/web", types.SpecStateFailed, 10},
		{"has-no-verdict", "deployment/web does not exist", types.SpecStateFailed, 19},
		{"is-filtered-out", "", types.SpecStateSkipped, 28},
	}
	if len(got) != len(wants) {
		t.Fatalf("%d specs, want %d:\n%s", len(got), len(wants), output)
	}
	for i, want := range wants {
		if spec := got[i]; spec.LeafNodeText != want.name || spec.State != want.state ||
			spec.LeafNodeLocation.LineNumber != want.line || !strings.Contains(spec.Failure.Message, want.message) {
			t.Errorf("%s at %s %s with %q, want %+v", spec.LeafNodeText, spec.LeafNodeLocation, spec.State, spec.Failure.Message, want)
		}
	}
	if want := []string{"scenario", "example.com.team:shop", "quick"}; !slices.Equal(got[0].Labels(), want) {
		t.Errorf("labels %q, want %q", got[0].Labels(), want)
	}
}
