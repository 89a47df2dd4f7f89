package diff

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

// compareRequests pairs the writes of a step by object, and by order among those to one object.
func (c *comparison) compareRequests(seen pair[*result.Observation]) {
	type write struct {
		subject
		nth int
	}
	var order []write
	requests := map[write]pair[*result.Request]{}
	for side, observation := range seen {
		sent := map[subject]int{}
		for i := range observation.Requests {
			request := &observation.Requests[i]
			about := subject{request.Cluster, c.names[side].learn(request)}
			key := write{about, sent[about]}
			sent[about]++
			sides, known := requests[key]
			if !known {
				order = append(order, key)
			}
			sides[side] = request
			requests[key] = sides
			if side == to && request.Operation != "delete" {
				c.sources[about.id] = request.Source
			}
		}
	}
	for _, key := range order {
		c.compareRequest(key.subject, requests[key])
	}
}

func (c *comparison) compareRequest(about subject, requests pair[*result.Request]) {
	answers := both(requests, answerOf)
	refused := both(requests, func(r *result.Request) bool { return r != nil && r.Verdict != result.Admitted })
	oneSided := requests[from] == nil || requests[to] == nil
	if differ(answers) && (refused[from] || refused[to]) {
		aspect, why := result.AspectAdmission, pair[string]{}
		for side, request := range requests {
			if refused[side] {
				why[side] = request.Message
				if request.NotServed {
					aspect = result.AspectServed
				}
			}
		}
		c.add(topic{about, aspect}, breakingIf(refused[to] && !refused[from]), answers, reason(why))
		if differ(refused) {
			c.changed[about.id], c.diverted[about.id] = true, true
		}
		return
	}
	if oneSided {
		return
	}
	if warnings := ownWarnings(c.noteDeprecations(requests)); differ(warnings) {
		c.add(topic{about, result.AspectWarnings}, result.Notice, warnings, "")
	}
	if mutations := own(both(requests, mutationsOf)); !equal(mutations) {
		c.changed[about.id] = true
		c.add(topic{about, result.AspectMutations}, result.Behavior, both(mutations, func(list []string) string { return strings.Join(list, "\n") }), "")
	}
}

// noteDeprecations returns the warnings of each side but one: that a kind of policy is deprecated.
// It would come with every policy of every scenario, so it is said once, as a note.
func (c *comparison) noteDeprecations(requests pair[*result.Request]) (warnings pair[[]string]) {
	group := requests[to].Object.Group
	isPolicy := strings.HasSuffix(group, "kyverno.io") || strings.HasSuffix(group, "karmada.io")
	for side, request := range requests {
		for _, warning := range request.Warnings {
			if !isPolicy || !strings.Contains(warning, request.Object.Kind) || !strings.Contains(warning, "deprecated") {
				warnings[side] = append(warnings[side], warning)
			} else if !slices.Contains(requests[1-side].Warnings, warning) {
				c.notes = append(c.notes, result.Note{Message: "only the " + sideNames[side] + " side warns: " + warning})
			}
		}
	}
	return warnings
}

// answerOf names who refused a request, and leaves out their words.
func answerOf(request *result.Request) string {
	switch {
	case request == nil:
		return "not sent"
	case request.NotServed:
		return request.APIVersion + " is not served"
	}
	var deniers []string
	for _, denial := range request.Denials {
		deniers = append(deniers, joined("/", denial.Policy, denial.Rule))
	}
	return joined(" by ", string(request.Verdict), strings.Join(sorted(deniers), ", "))
}

// warningSubjects find what a warning is about: a policy, a level of Pod Security or a field.
var warningSubjects = []*regexp.Regexp{
	regexp.MustCompile(`ValidatingAdmissionPolicy '([^']+)'`),
	regexp.MustCompile(`(PodSecurity)(?: enforce level)? "([a-z]+)`),
	regexp.MustCompile(`^[Pp]olicy ([^\s:]+)(?::| failed)`),
	regexp.MustCompile(`^((?:spec|metadata|status)[.\[][^\s:]+):`),
}

func subjectOf(warning string) string {
	for _, pattern := range warningSubjects {
		if groups := pattern.FindStringSubmatch(warning); groups != nil {
			return strings.Join(groups[1:], " ")
		}
	}
	return ""
}

// ownWarnings leaves each side the warnings that the other lacks. Two about one subject are taken
// for a rewording.
func ownWarnings(warnings pair[[]string]) pair[string] {
	left := own(both(warnings, sorted))
	left[from] = slices.DeleteFunc(left[from], func(warning string) bool {
		twin := slices.IndexFunc(left[to], func(other string) bool { return subjectOf(other) == subjectOf(warning) })
		if twin >= 0 {
			left[to] = slices.Delete(left[to], twin, twin+1)
		}
		return twin >= 0
	})
	return both(left, func(list []string) string { return strings.Join(list, "\n") })
}

func mutationsOf(request *result.Request) []string {
	var list []string
	for _, mutation := range request.Mutations {
		var value bytes.Buffer
		_ = json.Compact(&value, mutation.After) // A field that was removed has no value.
		list = append(list, withoutGenerated(mutation.Path+": "+cmp.Or(value.String(), "(removed)")))
	}
	return sorted(list)
}

// compareReports compares PolicyReports by workload, as Pods and ReplicaSets have generated names.
func (c *comparison) compareReports(views pair[*view]) {
	entries := both(views, func(v *view) map[result.ObjectID][]string {
		byWorkload := map[result.ObjectID][]string{}
		for _, report := range v.Reports {
			id := v.workloadOf(report.Object)
			byWorkload[id] = append(byWorkload[id], joined("/", report.Policy, report.Rule)+": "+report.Result)
		}
		return byWorkload
	})
	for _, id := range idsOf(entries) {
		left := own(both(entries, func(m map[result.ObjectID][]string) []string { return sorted(m[id]) }))
		if !equal(left) && !c.diverted[id] && !c.adrift[id] {
			values := both(left, func(list []string) string { return strings.Join(list, "\n") })
			c.report(topic{subject{views[to].Name, id}, result.AspectReports}, result.Notice, values, "")
		}
	}
}
