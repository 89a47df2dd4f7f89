package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// Explain writes where each workload of an observation landed and why: its admission, the members
// that it reached, and how every node fared.
func Explain(w io.Writer, o *result.Observation) error {
	out := &text{color: colorful(w)}
	out.spaced(objects(cmp.Or(o, &result.Observation{})))
	_, err := io.WriteString(w, out.String())
	return err
}

// explanation is the answer of landfall explain: totals, then what went wrong, then the details.
func explanation(s *result.Scenario) []block {
	e, step := s.Explanation, &s.Steps[0]
	blocks := slices.Concat(workloadTable(e), poolTable(e, len(step.Choices) > 0), policyTable(e))
	refused := only(step.Observation.Requests, func(r result.Request) bool { return r.Verdict != result.Admitted })
	blocks = slices.Concat(blocks, once(each(refused, admission)), violations(step.Observation))
	said := map[string]bool{}
	for _, outcome := range append([]*result.Step{step}, pointers(e.Others)...) {
		wrong := only(wentWrong(outcome.Observation), func(b block) bool { return !said[b.subject] })
		for _, b := range wrong {
			said[b.subject] = true
		}
		wrong = once(wrong)
		if decisive := only(outcome.Choices, func(c result.Choice) bool { return c.Decisive }); len(decisive) > 0 && len(wrong) > 0 {
			facts := each(decisive, func(c result.Choice) fact { return fact{Label: "when", Value: c.Text} })
			wrong = []block{{Title: "In one of the outcomes", Tone: warn, Facts: facts, Children: wrong}}
		}
		blocks = append(blocks, wrong...)
	}
	return slices.Concat(blocks, detail("", block{Drawn: step}), objects(step.Observation), choices(step))
}

// explainTrouble counts what is wrong, and is empty if nothing is.
func explainTrouble(s *result.Scenario) string {
	var stopped, refused, violated int
	for _, w := range s.Explanation.Workloads {
		stopped += min(len(w.Stops), 1)
	}
	for _, p := range s.Explanation.Policies {
		violated += len(p.Violated)
	}
	refused = len(only(s.Steps[0].Observation.Requests, func(r result.Request) bool { return r.Verdict != result.Admitted }))
	some := func(n int, noun, what string) string { return strings.Repeat(count(n, noun)+what, min(n, 1)) }
	return join(", ", tally(stopped, "not running in full"), some(refused, "object", " refused"), some(violated, "policy violation", ""))
}

func explainSummary(s *result.Scenario) string {
	return count(len(s.Explanation.Workloads), "workload") + ", " + cmp.Or(explainTrouble(s), "nothing wrong")
}

func workloadTable(e *result.Explanation) []block {
	t := &table{Head: []string{"Workload", "Cluster", "Wanted", "Running", "Zones", "What stops it"}}
	for _, w := range e.Workloads {
		wanted, zones := "?", strings.Join(w.Zones, ", ")
		if w.Wanted != nil {
			wanted = w.Wanted.String()
		}
		if w.ZoneCount.Min < len(w.Zones) {
			zones = fmt.Sprintf("%s of %s", w.ZoneCount, zones)
		}
		stops := strings.Join(each(w.Stops, func(s result.Stop) string {
			if s.Sometimes {
				return "in some outcomes, " + s.Text
			}
			return s.Text
		}), "\n")
		last := cell{cmp.Or(stops, w.Remark, "-"), cmp.Or(warnIf(stops != ""), faint)}
		t.add(append(texts(w.Object.String(), w.Cluster, wanted, w.Running.String(), cmp.Or(zones, "-")), last)...)
	}
	return t.titled("", plain)
}

func poolTable(e *result.Explanation, chance bool) []block {
	var names []string
	for _, pool := range e.Pools {
		names = distinct(append(names, each(pool.Resources, func(r result.ResourceTotal) string { return r.Name })...))
	}
	t := &table{Head: append([]string{"Pool", "Cluster", "Nodes"}, names...)}
	for _, pool := range e.Pools {
		amounts := map[string]string{}
		for _, r := range pool.Resources {
			amounts[r.Name] = r.Requested + " / " + r.Free
		}
		cells := each(names, func(name string) cell { return cell{Text: cmp.Or(amounts[name], "-")} })
		t.add(append(texts(pool.Name, pool.Cluster, strconv.Itoa(pool.Nodes)), cells...)...)
	}
	title := "Capacity, requested / free"
	if chance {
		title += ", in one outcome"
	}
	return t.titled(title, plain)
}

func policyTable(e *result.Explanation) []block {
	t := &table{Head: []string{"Policy", "Denied", "Audit violations", "Mutated", "Claimed", "Passed"}}
	number := func(ids []result.ObjectID, t tone) cell { return cell{strings.TrimSpace(tally(len(ids), "")), t} }
	for _, p := range e.Policies {
		t.add(cell{Text: p.Policy}, number(p.Denied, bad), number(p.Violated, warn),
			number(p.Mutated, plain), number(p.Claimed, plain), number(p.Passed, plain))
	}
	return t.titled("Objects by policy", plain)
}

// violations shows the PolicyReport entries that did not pass, rule by rule. A Pod counts as its workload.
func violations(o *result.Observation) []block {
	var blocks []block
	for _, cluster := range pointers(o.Clusters) {
		for _, entry := range workload.Violations(cluster) {
			rule := result.Rule{Policy: entry.Policy, Rule: entry.Rule}
			b := block{Tone: warn, subject: entry.Object.String() + wrapped(" in ", cluster.Name, ""), cause: rule.String() + entry.Result}
			b.Title = fmt.Sprintf("Audit: %s violates %s", b.subject, rule)
			b.fact("message", join(": ", strings.TrimPrefix(entry.Result, "fail"), entry.Message), plain)
			blocks = append(blocks, b)
		}
	}
	return once(blocks)
}

// wentWrong explains each workload that does not run in full.
func wentWrong(o *result.Observation) []block {
	var blocks []block
	for _, p := range o.Propagations {
		if p.Message != "" {
			b := propagation(o, p)
			b.Tone, b.subject, b.cause = warn, p.Object.String(), p.Message
			blocks = append(blocks, b)
		}
	}
	for _, cluster := range workload.Clusters(o) {
		for _, w := range workload.All(cluster) {
			wrong := podsNotRunning(cluster.Name, w.Pods, brief)
			if len(w.In(result.Pending)) > 0 {
				wrong[0].Table = nodeTable(cluster, w.Pods, nil, brief)
			}
			blocks = append(blocks, wrong...)
		}
		blocks = append(blocks, refusedOrNotPlaced(cluster)...)
	}
	return blocks
}

// objects tells, as details, all that became of each object.
func objects(o *result.Observation) []block {
	type told struct {
		id result.ObjectID
		block
	}
	var all []told
	tell := func(id result.ObjectID, blocks ...block) {
		all = append(all, each(blocks, func(b block) told { return told{id, b} })...)
	}
	plainly := map[result.ObjectID]bool{}
	for _, request := range o.Requests {
		tell(request.Object, admission(request))
		plainly[request.Object] = !remarkable(request)
	}
	for _, p := range o.Propagations {
		// Only an object that no policy took, and that is no workload, needs no explaining.
		if p.Policy != nil || len(p.Copies) > 0 || workload.Is(p.Object) {
			tell(p.Object, propagation(o, p))
		}
	}
	for _, cluster := range workload.Clusters(o) {
		for _, w := range only(workload.All(cluster), func(w *workload.Workload) bool { return w.Exists }) {
			tell(w.ID, append([]block{placement(cluster, w.ID, w.Pods, nil, whole)}, scores(w.Pods)...)...)
		}
		for _, n := range cluster.NotPlaced {
			tell(n.Object, block{Title: "Not placed: " + n.Reason, Tone: warn})
		}
	}
	var blocks []block
	var unremarkable []result.ObjectID
	for _, g := range groupBy(all, func(t told) result.ObjectID { return t.id }) {
		own := func(id result.ObjectID) bool { return id == g.key }
		parts := slices.Concat(each(g.items, func(t told) block { return t.block }), mutated(o, own), policyReports(o, g.key))
		if len(parts) == 1 && plainly[g.key] {
			unremarkable = append(unremarkable, g.key)
			continue
		}
		blocks = append(blocks, detail(g.key.String(), parts...)...)
	}
	if len(unremarkable) > 0 {
		blocks = append(blocks, block{Title: "Admitted as written: " + refs(unremarkable), Tone: faint, Detail: true})
	}
	return blocks
}
