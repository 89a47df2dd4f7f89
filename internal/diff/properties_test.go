package diff

import (
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/landfall/landfall/harness/result"
)

func TestMain(m *testing.M) {
	_, _, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func compareOne(before, after result.Scenario) *result.Diff {
	return Compare([]result.Scenario{before}, []result.Scenario{after})
}

func exitCode(d *result.Diff) int { return (&result.Run{Diff: d}).ExitCode() }

func TestTieBreaksAreNoChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawModel(t)
		before := m.run(0)
		for seed := range uint64(3) {
			if d := compareOne(before, m.run(seed+1)); exitCode(d) != result.ExitOK || d.Compared != 1 {
				t.Fatalf("%+v\n%+v", m, d)
			}
		}
	})
}

func TestALostNodeIsFoundAmongTieBreaks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawModel(t)
		before := m.run(0)
		pods := slices.DeleteFunc(slices.Clone(before.Steps[0].Observation.Clusters[0].Pods), func(pod result.Pod) bool { return pod.Node == "" })
		if len(pods) == 0 {
			return
		}
		pod := rapid.SampledFrom(pods).Draw(t, "pod")
		app := slices.IndexFunc(m.apps, func(app modelApp) bool { return app.name == pod.Labels["app"] })
		m.apps[app].banned = []string{rapid.SampledFrom(pod.Placement.Eligible).Draw(t, "banned")}
		d := compareOne(before, m.run(1))
		if !slices.ContainsFunc(d.Changes, func(c result.Change) bool { return c.Object == pod.Owners[0] && c.Step == 1 }) {
			t.Fatalf("%+v\n%+v", m, d)
		}
	})
}

// The rule is enforced on one side only, and the observations do not show that.
func TestASchedulersChangeIsFoundOnEqualNodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 6).Draw(t, "nodes")
		m := model{apps: []modelApp{
			{name: "first", replicas: rapid.IntRange(1, size).Draw(t, "first")},
			{name: "second", replicas: rapid.IntRange(1, size).Draw(t, "second"), rule: result.CausePodAntiAffinity, key: "kubernetes.io/hostname", target: "first"},
		}}
		for _, name := range []string{"a", "b", "c", "d", "e", "f"}[:size] {
			m.nodes = append(m.nodes, modelNode{name: name})
		}
		strict := m.run(1)
		m.apps[1].target = "nothing"
		lax := m.run(2)
		for i, pod := range lax.Steps[0].Observation.Clusters[0].Pods {
			if pod.Repelled != nil {
				lax.Steps[0].Observation.Clusters[0].Pods[i].Repelled = []string{"app=first"}
			}
		}
		if d := compareOne(lax, strict); len(d.Changes) != 1 || d.Changes[0].Object.Name != "second" {
			t.Fatalf("%+v\n%+v", m, d)
		}
	})
}

func TestABrokenSideIsNeverNoChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawModel(t)
		sides := [][]result.Scenario{{m.run(0)}, {m.run(1)}}
		side := rapid.IntRange(0, 1).Draw(t, "side")
		s := &sides[side][0]
		at := rapid.IntRange(0, len(s.Steps)-1).Draw(t, "step")
		switch rapid.SampledFrom([]string{"errored", "failed, then errored", "cut short", "unobserved", "missing"}).Draw(t, "fault") {
		case "errored":
			s.Status, s.Problem, s.Steps = result.Errored, &result.Problem{Message: "etcd died"}, s.Steps[:at]
		case "failed, then errored":
			s.Status, s.Problem = result.Failed, &result.Problem{Message: "etcd died"}
		case "cut short":
			s.Steps = s.Steps[:at]
		case "unobserved":
			s.Steps[at].Observation = nil
		case "missing":
			sides[side] = nil
		}
		if d := Compare(sides[0], sides[1]); exitCode(d) != result.ExitNoVerdict || d.Compared != 0 {
			t.Fatalf("%+v", d)
		}
	})
}
