package watch_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/watch"
)

// rig watches a real folder. Its runs only tell which object each scenario applies.
type rig struct {
	*WithT
	folder string
	// words has each last word, after the names of the scenarios that ran for it.
	words chan string
	// during, if it holds anything, is called in the middle of the next run.
	during chan func()
}

func scenarioText(name, fixture string) string {
	return fmt.Sprintf("{apiVersion: landfall.test/v1, kind: Scenario, name: %s, topology: {nodes: [{name: a}]},\n"+
		" steps: [{apply: %s, expect: [{pods: pod/a}]}]}", name, fixture)
}

func object(name string) string { return "apiVersion: v1\nkind: Pod\nmetadata:\n  name: " + name }

// save replaces a file as an editor does.
func (r *rig) save(name, text string) {
	path := filepath.Join(r.folder, name)
	r.Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	r.Expect(os.WriteFile(path+"~", []byte(text), 0o600)).To(Succeed())
	r.Expect(os.Rename(path+"~", path)).To(Succeed())
}

func (r *rig) await(pattern string) {
	r.Eventually(r.words, time.Minute).Should(Receive(MatchRegexp(pattern)))
}

func start(t *testing.T) *rig {
	r := &rig{WithT: NewWithT(t), folder: t.TempDir(), words: make(chan string, 100), during: make(chan func(), 1)}
	r.save("fixtures/a.yaml", object("a1"))
	r.save("fixtures/b/one.yaml", object("b1"))
	r.save("suite/a.scenario.yaml", scenarioText("a", "../fixtures/a.yaml"))
	r.save("suite/b.scenario.yaml", scenarioText("b", "../fixtures/b"))
	paths := []string{filepath.Join(r.folder, "suite")}
	var ran string
	session := watch.Session{
		Paths: paths,
		Load:  func() ([]*scenario.Scenario, error) { return scenario.Load(paths, scenario.Options{}) },
		Run: func(_ context.Context, batch []*scenario.Scenario, skip func(*scenario.Scenario) bool) (*result.Run, error) {
			run := &result.Run{Scenarios: make([]result.Scenario, len(batch))}
			for i, s := range batch {
				if apply, _ := s.Steps[0].Action.(scenario.Apply); !skip(s) {
					ran, run.Scenarios[i].Description = ran+s.Name, apply.Objects[len(apply.Objects)-1].GetName()
				}
				if len(r.during) > 0 {
					(<-r.during)()
				}
			}
			return run, nil
		},
		Broken: func(err error) { r.words <- err.Error() },
		Idle: func(run *result.Run) {
			word := []string{ran + ":"}
			for _, outcome := range run.Scenarios {
				word = append(word, outcome.Description)
			}
			ran = ""
			r.words <- strings.Join(word, " ")
		},
	}
	ended := make(chan error)
	go func() { ended <- watch.Watch(t.Context(), session) }()
	t.Cleanup(func() { r.Expect(<-ended).To(Succeed()) })
	r.await("^ab: a1 b1$")
	return r
}

func TestOnlyAffectedScenariosRun(t *testing.T) {
	r := start(t)
	for _, name := range []string{"a2", "a3"} {
		r.save("fixtures/a.yaml", object(name))
		r.await("^a+: " + name + " b1$")
	}
	r = start(t)
	r.save("fixtures/b/two.yaml", object("b2"))
	r.await("^b+: a1 b2$")
}

func TestScenariosComeAndGo(t *testing.T) {
	r := start(t)
	r.save("suite/new/deep/c.scenario.yaml", scenarioText("c", "../../../fixtures/a.yaml"))
	r.await("^c+: a1 b1 a1$")
	r.Expect(os.RemoveAll(filepath.Join(r.folder, "suite", "new"))).To(Succeed())
	r.await(": a1 b1$")
}

func TestBrokenInputIsShownAndOutlived(t *testing.T) {
	r := start(t)
	r.save("fixtures/a.yaml", "kind: [")
	r.await(`a\.yaml:\d+: not valid YAML`)
	r.save("fixtures/a.yaml", object("a1"))
	r.await(": a1 b1$")
	r.save("suite/a.scenario.yaml", scenarioText("a", "../elsewhere/a.yaml"))
	r.await("cannot read")
	r.save("elsewhere/a.yaml", object("a2"))
	r.await(": a2 b1$")
}

func TestHalfAFileIsNotTheLastWord(t *testing.T) {
	r := start(t)
	file, err := os.Create(filepath.Join(r.folder, "fixtures", "a.yaml"))
	r.Expect(err).To(Succeed())
	r.during <- func() {
		_, _ = file.WriteString("-and-the-rest")
		_ = file.Close()
	}
	r.Expect(file.WriteString(object("half"))).Error().To(Succeed())
	r.await(": half-and-the-rest b1$")
}

func TestALinkIsFollowed(t *testing.T) {
	r := start(t)
	r.save("store/real.yaml", object("a2"))
	link := filepath.Join(r.folder, "fixtures", "a.yaml")
	r.Expect(os.Remove(link)).To(Succeed())
	r.Expect(os.Symlink("../store/real.yaml", link)).To(Succeed())
	r.await(": a2 b1$")
	r.save("store/real.yaml", object("a3"))
	r.await(": a3 b1$")
}
