package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

func diffSummary(d *result.Diff) string {
	if d == nil {
		return ""
	}
	open := d.Unaccepted()
	changes := count(open, "change")
	if open == 0 {
		changes = "no changes"
	}
	return join(", ", count(d.Compared, "scenario")+" compared", changes, tally(len(d.Changes)-open, "accepted"),
		tally(len(d.AlreadyFailing), "already failing"), tally(len(d.NotCompared), "not compared"))
}

func sideName(side result.Side) string {
	resolved := strings.Join(distinct(each(side.Platforms, platformName)), "; ")
	return join(": ", join(" at ", side.Label, side.Revision), resolved)
}

func sides(d *result.Diff) block {
	var b block
	b.fact("from", sideName(d.From), plain)
	b.fact("to", sideName(d.To), plain)
	return b
}

// changedWorkload is the changes to one object of one scenario, the worst first.
type changedWorkload struct {
	scenario string
	object   result.ObjectID
	changes  []result.Change
}

func changeOrder(a, b result.Change) int {
	order := func(c result.Change) int {
		if c.Accepted {
			return result.Notice.Rank() + 1
		}
		return c.Severity.Rank()
	}
	return cmp.Compare(order(a), order(b))
}

func changedWorkloads(d *result.Diff) []changedWorkload {
	type key struct {
		scenario string
		object   result.ObjectID
	}
	sorted := slices.SortedStableFunc(slices.Values(d.Changes), changeOrder)
	return each(groupBy(sorted, func(c result.Change) key { return key{c.Scenario, c.Object} }),
		func(g group[key, result.Change]) changedWorkload {
			return changedWorkload{g.key.scenario, g.key.object, g.items}
		})
}

func (w changedWorkload) title() string {
	if w.object == (result.ObjectID{}) {
		return "Scenario " + w.scenario
	}
	return w.object.String() + " in scenario " + w.scenario
}

func severity(c result.Change) cell {
	switch {
	case c.Accepted:
		return cell{"accepted", faint}
	case c.Severity == result.Notice:
		return cell{string(c.Severity), plain}
	case c.Severity == result.Behavior:
		return cell{string(c.Severity), warn}
	}
	return cell{string(c.Severity), bad}
}

func changeSubject(c result.Change) string {
	step := ""
	if c.Step > 0 {
		step = fmt.Sprintf("after step %d%s", c.Step, wrapped(" (", c.Action, ")"))
	}
	return join(" ", string(c.Aspect), wrapped("in ", c.Cluster, ""), step)
}

func change(c result.Change) block {
	b := block{Source: c.Source, Title: severity(c).Text + ": " + changeSubject(c), Tone: severity(c).Tone}
	b.fact("from", cmp.Or(c.From, "(nothing)"), plain)
	b.fact("to", cmp.Or(c.To, "(nothing)"), plain)
	b.fact("why", c.Why, plain)
	b.fact("key", c.Key, faint)
	return b
}

func (w changedWorkload) block() block {
	b := block{Title: w.title(), Children: each(w.changes, change)}
	for i, c := range w.changes {
		if !c.Accepted {
			b.Children[i] = b.Children[i].marked("error", c.Source, w.title()+" changed")
		}
	}
	return b
}

// diffSection has a case for each scenario that changed or was set aside, and one for all the rest.
func diffSection(d *result.Diff) section {
	s := section{Title: "Changes", suite: "diff", Blocks: []block{sides(d)}}
	all := changedWorkloads(d)
	s.Blocks = append(s.Blocks, each(all, changedWorkload.block)...)
	changed := map[string]bool{}
	for _, g := range groupBy(all, func(w changedWorkload) string { return w.scenario }) {
		changed[g.key] = true
		first, status := g.items[0].changes[0], result.Failed
		if first.Accepted {
			status = result.Passed
		}
		message := fmt.Sprintf("%s: %s: from %s to %s", g.items[0].title(), changeSubject(first), first.From, first.To)
		s.cases = append(s.cases, testCase{g.key, first.Source, status, message, each(g.items, changedWorkload.block)})
	}
	unchanged := d.Compared - len(changed)
	notCompared, failing := &table{Head: []string{"Scenario", "Where", "Why"}}, &table{Head: []string{"Scenario", "Where", "Why"}}
	var errors, warnings []mark
	for _, aside := range d.NotCompared {
		why := join(": ", "not compared", aside.Reason)
		notCompared.add(texts(aside.Scenario, aside.Source.String(), aside.Reason)...)
		errors = append(errors, mark{levelOf(aside.Status), aside.Source, aside.Scenario, why})
		s.cases = append(s.cases, testCase{aside.Scenario, aside.Source, aside.Status, why, nil})
	}
	for _, aside := range d.AlreadyFailing {
		why := join(": ", "already failing on both sides", aside.Reason)
		failing.add(texts(aside.Scenario, aside.Source.String(), aside.Reason)...)
		warnings = append(warnings, mark{"warning", aside.Source, aside.Scenario, why})
		if !changed[aside.Scenario] {
			unchanged--
			s.cases = append(s.cases, testCase{aside.Scenario, aside.Source, result.Skipped, why, nil})
		}
	}
	if unchanged > 0 {
		alike := []block{{Title: count(unchanged, "scenario") + " behaved alike on both sides"}}
		s.cases = append(s.cases, testCase{name: "unchanged scenarios", status: result.Passed, blocks: alike})
	}
	s.Blocks = slices.Concat(s.Blocks, notCompared.titled("Not compared", bad, errors...),
		failing.titled("Already failing on both sides", warn, warnings...))
	return s
}
