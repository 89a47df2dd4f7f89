package result

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func shard(index, total int, names ...string) *Run {
	run := &Run{Shard: &Shard{index, total, "suite"}, Started: time.Unix(int64(index), 0), Duration: time.Duration(index)}
	for _, name := range names {
		run.Scenarios = append(run.Scenarios, Scenario{Name: name, Status: Passed})
	}
	return run
}

func changed(run *Run, change func(*Run)) *Run {
	change(run)
	return run
}

func TestMerge(t *testing.T) {
	side := Side{Label: "kubernetes=1.34", Platforms: []Platform{{Kubernetes: "1.34.3"}}}
	part := func(run *Run) {
		run.Interrupted = run.Shard.Index == 2
		run.Diff = &Diff{From: side, Compared: 1, Changes: []Change{{Step: run.Shard.Index}}}
	}
	got, err := Merge([]*Run{changed(shard(3, 3), part), changed(shard(1, 3, "a", "c"), part), changed(shard(2, 3, "b"), part)})
	if err != nil {
		t.Fatal(err)
	}
	want := &Run{
		Format: FormatVersion, Started: time.Unix(1, 0), Duration: 3, Interrupted: true, Scenarios: shard(1, 1, "a", "b", "c").Scenarios,
		Diff: &Diff{From: side, Compared: 3, Changes: []Change{{Step: 1}, {Step: 2}, {Step: 3}}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMergeJoinsWholeRunsOnOtherVersions(t *testing.T) {
	on := func(version string) *Run {
		return &Run{Scenarios: []Scenario{{Name: "a", Platform: Platform{Kubernetes: version}}}}
	}
	if got, err := Merge([]*Run{on("1.34.3"), on("1.36.8")}); err != nil || len(got.Scenarios) != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMergeRefuses(t *testing.T) {
	for want, runs := range map[string][]*Run{
		"no results":             nil,
		"missing shard 1/3, 3/3": {shard(2, 3)},
		"and 979 more":           {shard(1, 1000)},
		"1/2 is given twice":     {shard(1, 2), shard(1, 2)},
		"2/2 is of another":      {shard(1, 2), changed(shard(2, 2), func(r *Run) { r.Shard.Suite = "other" })},
		"2/3 is of another":      {shard(1, 2), shard(2, 3)},
		"no shard 3/2":           {shard(1, 2), shard(3, 2)},
		"not a shard":            {shard(1, 1), {}},
		"in two of the results":  {runWith(Passed), runWith(Passed)},
		"two versions":           {{Landfall: "1"}, {Landfall: "2"}},
		"different commands":     {{}, {Diff: &Diff{}}},
		"different sides":        {{Diff: &Diff{}}, {Diff: &Diff{To: Side{Revision: "abc"}}}},
		"coverage results":       {{Coverage: &Coverage{}}, {Coverage: &Coverage{}}},
	} {
		if _, err := Merge(runs); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
