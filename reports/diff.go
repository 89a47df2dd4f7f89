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

// stacked suits a narrow page, and sideBySide a wide one.
func (w changedWorkload) stacked() block {
	return block{Title: w.title(), Children: each(w.changes, change)}
}

func (w changedWorkload) sideBySide() block {
	t := &table{Head: []string{"Severity", "What", "From", "To", "Why", "Key"}}
	for _, c := range w.changes {
		t.add(severity(c), cell{Text: join("\n", changeSubject(c), c.Source.String())}, cell{Text: cmp.Or(c.From, "(nothing)")},
			cell{cmp.Or(c.To, "(nothing)"), severity(c).Tone}, cell{Text: c.Why}, cell{c.Key, faint})
	}
	return block{Title: w.title(), Table: t.compact()}
}

func diffBlocks(d *result.Diff, layout func(changedWorkload) block) []block {
	if d == nil {
		return nil
	}
	setAside := func(scenarios []result.SetAside) *table {
		t := &table{Head: []string{"Scenario", "Where", "Why"}}
		for _, s := range scenarios {
			t.add(cell{Text: s.Scenario}, cell{Text: s.Source.String()}, cell{Text: s.Reason})
		}
		return t
	}
	return slices.Concat(
		[]block{sides(d)},
		each(changedWorkloads(d), layout),
		setAside(d.NotCompared).titled("Not compared", bad),
		setAside(d.AlreadyFailing).titled("Already failing on both sides", warn),
	)
}
