package run_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
	"github.com/landfall/landfall/internal/run"
	"github.com/landfall/landfall/internal/workload"
)

// verdict puts a result as the descriptions in testdata do.
func verdict(outcome result.Scenario) string {
	switch {
	case outcome.Problem != nil:
		return "no verdict: " + outcome.Problem.Message
	case outcome.Status == result.Failed:
		text := "fails:"
		for _, step := range outcome.Steps {
			for _, choice := range step.Choices {
				if choice.Decisive {
					text += " " + choice.Text
				}
			}
		}
		return text
	case outcome.Outcomes.Complete:
		return fmt.Sprint("proved in ", outcome.Outcomes.Count, ".")
	}
	return "sampled"
}

// landings lists where each workload's Pods were after each step.
func landings(outcome result.Scenario) (all []string) {
	for i, step := range outcome.Steps {
		for _, pod := range step.Observation.Clusters[0].Pods {
			all = append(all, fmt.Sprint(i, workload.Of(&pod), pod.State, pod.Node))
		}
	}
	slices.Sort(all)
	return all
}

func TestChance(t *testing.T) {
	g := NewWithT(t)
	runner, err := run.NewRunner(engine.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(runner.Close()).To(Succeed()) }()
	scenarios, err := scenario.Load([]string{"testdata"}, scenario.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	search := func(t *testing.T, name string, options run.Options) []result.Scenario {
		results, err := runner.Run(t.Context(), run.Select(scenarios, nil, regexp.MustCompile("^"+name+"$")), options)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return results.Scenarios
	}

	for _, s := range scenarios {
		if s.Description == "" {
			continue
		}
		t.Run(s.Name, func(t *testing.T) {
			g, twice := NewWithT(t), search(t, s.Name, run.Options{Repeat: 2})
			g.Expect(verdict(twice[0])).To(MatchRegexp(`^` + strings.Replace(s.Description, ": ", ":.* ", 1) + `\b`))
			g.Expect(twice[1].Outcomes).To(Equal(twice[0].Outcomes))
			if s.Description != "sampled" {
				g.Expect(landings(twice[1])).To(Equal(landings(twice[0])))
			}
		})
	}
	t.Run("a large cluster is placed the same way every time", func(t *testing.T) {
		g, twice := NewWithT(t), search(t, "large", run.Options{Repeat: 2, Outcomes: 1})
		g.Expect(verdict(twice[0])).To(Equal("sampled"))
		g.Expect(twice[0].Steps[0].Observation.Clusters[0].Pods[0].Placement).To(BeNil(), "scores should not have been logged")
		g.Expect(landings(twice[1])).To(Equal(landings(twice[0])))
	})
	t.Run("real runs find as many outcomes as rehearsals", func(t *testing.T) {
		outcome, layouts := search(t, "every-pair-of-nodes", run.Options{Every: true})[0], map[string]bool{}
		for _, steps := range outcome.Runs {
			layouts[fmt.Sprint(landings(result.Scenario{Steps: steps}))] = true
		}
		NewWithT(t).Expect(layouts).To(HaveLen(10))
	})
	t.Run("a budget that runs out proves nothing", func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(search(t, "every-pair-of-nodes", run.Options{Outcomes: 3})[0].Outcomes).To(Equal(result.Outcomes{Count: 3}))
		g.Expect(search(t, "every-pair-of-nodes", run.Options{Outcomes: 3, Exhaustive: true})[0].Status).To(Equal(result.Errored))
		g.Expect(search(t, "every-pair-of-nodes", run.Options{Exhaustive: true})[0].Status).To(Equal(result.Passed))
	})
	t.Run("the outcome that failed is the one that is kept", func(t *testing.T) {
		g := NewWithT(t)
		search(t, "preemption-picks-a-node", run.Options{Keep: true})
		kept := runner.Kept()
		defer func() { g.Expect(kept.Close()).To(Succeed()) }()
		g.Expect(kept.Clusters()[0].Objects(corev1.Resource("pods"))).To(ContainElement(
			And(HaveField("Labels", HaveKeyWithValue("app", "web")), HaveField("Spec.NodeName", "west"))))
	})
}
