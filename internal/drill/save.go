package drill

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/scenariofile"
)

// Writer returns the text of a scenario that sets the clusters up, and then takes some more steps.
type Writer func(name, description string, steps []scenariofile.Step) ([]byte, error)

var notInName = regexp.MustCompile(`[^a-zA-Z0-9.]+`)

// Files has a scenario for each finding, by its path in the folder. Each fails for as long as the finding stands.
func (r *Report) Files(folder string, write Writer) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, f := range r.Findings {
		base := notInName.ReplaceAllString(f.Key(), "-")
		name := base
		for n := 2; files[filepath.Join(folder, name+".scenario.yaml")] != nil; n++ {
			name = fmt.Sprint(base, "-", n)
		}
		description := fmt.Sprintf("The %s drill of %s found %s %s: %s", f.Drill, f.Target, f.Workload, f.Severity, f.Why)
		text, err := write(name, description, stepsOf(f, r.trials[f.Key()]))
		if err != nil {
			return nil, err
		}
		files[filepath.Join(folder, name+".scenario.yaml")] = text
	}
	return files, nil
}

func stepsOf(f result.Finding, t described) []scenariofile.Step {
	step := scenariofile.Step{Cluster: t.step.Cluster}
	// It asks for no more than the finding denies.
	pods := &scenario.ExpectPods{Pods: scenario.PodSet{Ref: refOf(t.id)}, Running: &scenario.Count{Min: new(0)}, Pending: &scenario.Count{Min: new(0)}}
	switch f.Severity {
	case result.Down, result.Restart:
		pods.Available = &scenario.Count{Min: new(1)}
	case result.Degraded:
		pods.Running, pods.Pending = &scenario.Count{Min: new(wantedIn(f, t))}, nil
	case result.Blocked:
		pods = &scenario.ExpectPods{Pods: pods.Pods, Rollout: result.RolloutComplete}
	}
	step.Expect = []scenario.Expectation{pods}
	switch action := t.step.Action.(type) {
	case scenario.FailNodes:
		step.FailNodes = &action.Nodes
	case scenario.ReplaceNodes:
		step.ReplaceNodes = &action.Nodes
		if f.Severity == result.Blocked {
			step.Expect = []scenario.Expectation{&scenario.ExpectDrain{Nodes: action.Nodes}}
		}
	case scenario.Restart:
		step.Restart = strings.TrimPrefix(action.Ref.String(), "default/")
	case scenario.Scale:
		bounds := map[string]scenario.Bound{}
		for _, target := range action.Targets {
			bounds[target.Ref.String()] = target.Bound
		}
		step.Scale, _ = json.Marshal(bounds) // text always encodes
	case scenario.Disconnect:
		// A member that is cut off keeps its Pods, so its nodes fail first.
		failure := scenariofile.Step{Cluster: t.member, FailNodes: &t.memberNodes}
		if f.Severity == result.Degraded {
			step.Disconnect = t.member
		}
		return []scenariofile.Step{failure, step}
	}
	return []scenariofile.Step{step}
}

// wantedIn is how many Pods the workload wants in the cluster of the trial's step.
func wantedIn(f result.Finding, t described) int {
	for _, w := range f.After.Cluster(t.step.Cluster).Workloads {
		if w.ID == t.id && t.step.Cluster != "" {
			return w.Desired
		}
	}
	return f.Wanted
}
