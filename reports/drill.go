package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

func drillSummary(run *result.Run) string {
	d := run.Drills
	if d == nil {
		return ""
	}
	counts := map[result.Harm]int{}
	for _, f := range only(run.Findings, func(f result.Finding) bool { return !f.Accepted }) {
		counts[f.Severity]++
	}
	parts := []string{tally(len(d.Broken), "broken before any drill")}
	for _, harm := range slices.Backward(result.Harms()) {
		parts = append(parts, tally(counts[harm], string(harm)))
	}
	accepted := tally(len(only(run.Findings, func(f result.Finding) bool { return f.Accepted })), "accepted")
	return count(len(d.Workloads), "workload") + ", " + count(len(d.Ran), "drill") + ": " + join(", ", cmp.Or(join(", ", parts...), "no findings"), accepted)
}

// drillProof says which drills were only sampled.
func drillProof(d *result.Drills) string {
	sampled := only(d.Ran, func(ran result.Ran) bool { return !ran.Outcomes.Complete })
	switch len(sampled) {
	case 0:
		if len(d.Ran) == 0 {
			return ""
		}
		return "proved"
	case len(d.Ran):
		return "sampled"
	}
	return strings.Join(each(sampled, func(ran result.Ran) string { return string(ran.Drill) }), ", ") + " sampled, the rest proved"
}

func harmCell(d *result.Drills, f result.Finding) cell {
	switch {
	case f.Accepted:
		return cell{string(f.Severity) + " (accepted)", faint}
	case d.Fails(f):
		return cell{string(f.Severity), bad}
	}
	return cell{string(f.Severity), warn}
}

// grid has a row for each workload, the worst first, and a column for each drill.
func grid(run *result.Run) *table {
	d := run.Drills
	t := &table{Head: append([]string{"Workload"}, each(d.Ran, func(ran result.Ran) string { return string(ran.Drill) })...)}
	broken := each(d.Broken, func(b result.Broken) string { return b.Workload })
	harmed := each(run.Findings, func(f result.Finding) string { return f.Workload })
	for _, name := range distinct(slices.Concat(broken, harmed, d.Workloads)) {
		row := []cell{{Text: name}}
		for _, ran := range d.Ran {
			at := slices.IndexFunc(run.Findings, func(f result.Finding) bool { return f.Workload == name && f.Drill == ran.Drill })
			switch {
			case at >= 0:
				row = append(row, harmCell(d, run.Findings[at]))
			case slices.Contains(broken, name):
				row = append(row, cell{"broken", bad})
			case run.Shard != nil || slices.ContainsFunc(run.Scenarios, func(s result.Scenario) bool { return s.Status == result.Errored }):
				// Not every target was tried.
				row = append(row, cell{"-", faint})
			default:
				row = append(row, cell{"ok", good})
			}
		}
		t.add(row...)
	}
	return t
}

func happening(f result.Finding) string {
	switch f.Drill {
	case result.DrillNode, result.DrillZone, result.DrillMember:
		return "when " + string(f.Drill) + " " + f.Target + " fails"
	case result.DrillUpgrade:
		return "when " + f.Target + " is replaced"
	case result.DrillRollout:
		return "when " + f.Target + " is restarted"
	}
	return "when " + f.Target + " is at its maximum"
}

func findingBlock(d *result.Drills, f result.Finding) block {
	harm := harmCell(d, f)
	b := block{Source: f.Source, Title: harm.Text + ": " + f.Workload + " " + happening(f), Tone: harm.Tone}
	if f.Wanted > 0 {
		b.fact("ready", fmt.Sprintf("%d at worst, %d of %d at the end", f.Fewest, f.Ready, f.Wanted), plain)
	}
	b.fact("why", f.Why, plain)
	when := "in some outcomes, as chance has it"
	if f.Always {
		when = "in every outcome"
		if slices.ContainsFunc(d.Ran, func(ran result.Ran) bool { return ran.Drill == f.Drill && !ran.Outcomes.Complete }) {
			when += " that was tried"
		}
	}
	b.fact("happens", when, plain)
	b.fact("also with", some(only(f.Targets, func(target string) bool { return target != f.Target }), brief.names), plain)
	b.fact("ended by", strings.Join(each(f.Remedy, func(more result.MoreNodes) string {
		return join(" ", count(more.Count, "more node"), "of pool", more.Pool, wrapped("in zone ", more.Zone, ""), wrapped("in ", more.Cluster, ""))
	}), " and "), plain)
	b.fact("key", f.Key(), faint)
	if f.Before != nil && f.After != nil {
		b.Children = slices.Concat(detail("", drawnAround("Before", f, f.Before)), detail("", drawnAround("After", f, f.After)))
	}
	// What neither fails the run nor lasts is told in the grid.
	b.Detail = f.Accepted || f.Severity == result.Restart && !d.Fails(f)
	if f.Accepted {
		return b
	}
	level := "warning"
	if d.Fails(f) {
		level = "error"
	}
	return b.marked(level, f.Source, f.Workload+" "+string(f.Severity))
}

// drawnAround shows where the finding's workload is, in words and as a picture.
func drawnAround(title string, f result.Finding, seen *result.Observation) block {
	var places []string
	var focus result.Focus
	for _, cluster := range seen.Clusters {
		for _, pod := range pointers(cluster.Pods) {
			if id := workload.Of(pod); id.String() == f.Workload {
				focus.Object = id
				places = append(places, join(" ", string(pod.State), wrapped("on ", pod.Node, ""), wrapped("in ", cluster.Name, "")))
			}
		}
	}
	step := &result.Step{Observation: seen, Checks: []result.Check{{Focus: focus}}}
	return block{Title: title + ": " + cmp.Or(some(places, brief.names), "no Pod"), Folded: true, Children: []block{{Drawn: step}}}
}

func brokenBlock(broken result.Broken) block {
	b := block{Source: broken.Source, Title: "broken before any drill: " + broken.Workload, Tone: bad}
	b.fact("ready", fmt.Sprintf("%d of %d", broken.Ready, broken.Wanted), plain)
	b.fact("why", broken.Why, plain)
	return b.marked("error", broken.Source, broken.Workload+" is broken")
}

// drillSection has a case for each workload.
func drillSection(run *result.Run) section {
	d := run.Drills
	s := section{Title: "Drills", suite: "drills", Blocks: grid(run).titled("", plain)}
	cases := map[string]*testCase{}
	note := func(name string, b block, fails bool) {
		s.Blocks = append(s.Blocks, b)
		cases[name] = cmp.Or(cases[name], &testCase{name: name, at: b.Source, status: result.Passed})
		c := cases[name]
		c.blocks = append(c.blocks, b)
		if fails && c.status == result.Passed {
			c.status, c.message = result.Failed, b.Title
		}
	}
	for _, broken := range d.Broken {
		note(broken.Workload, brokenBlock(broken), true)
	}
	for _, f := range run.Findings {
		note(f.Workload, findingBlock(d, f), d.Fails(f))
	}
	for _, name := range distinct(slices.Concat(d.Workloads, each(run.Findings, func(f result.Finding) string { return f.Workload }))) {
		s.cases = append(s.cases, *cmp.Or(cases[name], &testCase{name: name, status: result.Passed}))
	}
	ran := &table{Head: []string{"Drill", "Targets", "Outcomes"}}
	for _, one := range d.Ran {
		ran.add(texts(string(one.Drill), fmt.Sprint(one.Targets), fmt.Sprint(one.Outcomes.Count, ", ", proof(one.Outcomes)))...)
	}
	s.Blocks = append(s.Blocks, detail("", ran.titled("What was tried", plain)...)...)
	return s
}
