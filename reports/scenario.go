package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

// scenarioView is all that is said about one execution of a scenario.
type scenarioView struct {
	*result.Scenario
	statusStyle
	Title, Headline, About, Time, Outcomes string
	// Explained is set for the answer of landfall explain, which is no verdict.
	Explained bool
	Blocks    []block
	at        result.Position
	// times counts the executions that it stands for.
	times int
}

func heading(s *result.Scenario) scenarioView {
	v := scenarioView{
		Scenario: s, statusStyle: styleOf(s.Status), Title: s.Name, Time: elapsed(s.Duration), Outcomes: outcomesOf(s),
		About: join(" · ", s.Source.String(), platformName(s.Platform), pairs(s.Labels)), Explained: s.Explanation != nil,
	}
	v.at, v.Headline = headline(s)
	if passedWithWarning(s) {
		v.Tone, v.order, v.Headline = warn, v.order-1, "leaves Pods that do not run, and that no expectation names"
	}
	return v
}

func scenarioViewOf(s *result.Scenario) scenarioView {
	v := heading(s)
	v.Blocks = scenarioBlocks(s)
	return v
}

func scenarioBlocks(s *result.Scenario) []block {
	if s.Explanation != nil {
		return explanation(s)
	}
	var blocks []block
	var decisive []fact
	failed := slices.ContainsFunc(s.Steps, result.Step.Failed)
	for i, step := range pointers(s.Steps) {
		for _, choice := range only(step.Choices, func(c result.Choice) bool { return c.Decisive }) {
			decisive = append(decisive, fact{Label: fmt.Sprintf("step %d", i+1), Value: choice.Text})
		}
		b := stepBlock(i, step, decisive)
		b.Open = !b.Detail || !failed && i == len(s.Steps)-1
		blocks = append(blocks, b)
	}
	return slices.Concat(blocks, problem(s), unchecked(s), detail("", blastRadius(s)...))
}

// stepBlock is a detail unless a check of the step failed or was skipped.
func stepBlock(index int, step *result.Step, decisive []fact) block {
	what := step.Action
	if step.Name != "" {
		what = step.Name + wrapped(" (", step.Action, ")")
	}
	b := block{Title: join(": ", fmt.Sprintf("Step %d", index+1), what), Folded: true}
	var held []block
	for _, check := range step.Checks {
		switch {
		case check.Failed():
			b.Children = append(b.Children, failedCheck(*step, check))
		case check.Skipped != "":
			skipped := block{Source: check.Source, Title: "skipped: " + check.Subject + ": " + check.Skipped, Tone: warn}
			skipped.subject, skipped.cause = check.Subject, check.Skipped
			b.Children = append(b.Children, skipped.marked("warning", check.Source, "skipped"))
		default:
			title := "held: " + check.Subject + wrapped(" (", strings.Join(check.Held, "; "), ")")
			held = append(held, block{Source: check.Source, Title: title, Tone: good})
		}
	}
	b.Children, b.Detail = once(b.Children), len(b.Children) == 0
	if step.Failed() && len(decisive) > 0 {
		b.Children = append(b.Children, block{Title: "This happens when", Tone: warn, Facts: decisive})
	}
	for _, cluster := range pointers(step.Expected()) {
		held = append(held, wrongIn(cluster)...)
	}
	if o := step.Observation; o != nil {
		// The evidence of a failed check has what happened to its own object.
		other := func(id result.ObjectID) bool {
			return !slices.ContainsFunc(step.Checks, func(c result.Check) bool { return c.Failed() && c.Focus.Object == id })
		}
		requests := each(only(o.Requests, func(r result.Request) bool { return remarkable(r) && other(r.Object) }), admission)
		for i := range requests {
			requests[i].Detail = requests[i].cause == ""
		}
		b.Children = slices.Concat(b.Children, once(requests), detail("", block{Drawn: step}), detail("", mutated(o, other)...))
	}
	b.Children = slices.Concat(b.Children, detail("", once(held)...), choices(step))
	return b
}

func choices(step *result.Step) []block {
	return detail(count(len(step.Choices), "choice")+" that a real cluster leaves to chance", each(step.Choices, func(c result.Choice) block {
		return block{Title: c.Text, Tone: cmp.Or(warnIf(c.Decisive), faint)}
	})...)
}

// unchecked says what is wrong after each step that no expectation of it names. What stays so is said once.
func unchecked(s *result.Scenario) []block {
	type finding struct {
		block
		step int
	}
	var findings []finding
	for i, step := range s.Steps {
		for _, cluster := range pointers(step.Unchecked()) {
			findings = append(findings, each(wrongIn(cluster), func(b block) finding { return finding{b, i} })...)
		}
	}
	groups := groupBy(findings, func(f finding) string { return f.Title + f.cause })
	return once(each(groups, func(g group[string, finding]) block {
		b := g.items[0].block
		steps := strings.Join(distinct(each(g.items, func(f finding) string { return strconv.Itoa(f.step + 1) })), ", ")
		b.Source, b.Title = s.Steps[g.items[0].step].Source, "warning: "+b.Title
		b.fact("after step", steps+", where no expectation names it", plain)
		return b.marked("warning", cmp.Or(b.Source, s.Source), "Pods that do not run")
	}))
}
