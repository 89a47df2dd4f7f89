package diff

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// write pairs the requests of a step by object, and by order among those to one object.
type write struct {
	subject
	nth int
}

// answers are those that one write can get.
type answers struct {
	// request is any one of them, and refusal one that was not admitted.
	request, refusal           *result.Request
	texts, warnings, mutations []string
}

func (s *possibleStep) addRequests(requests []result.Request, names *aliases) {
	sent := map[subject]int{}
	for _, request := range requests {
		about := subject{request.Cluster, names.learn(&request)}
		key := write{about, sent[about]}
		sent[about]++
		if s.answers[key] == nil {
			s.writes = append(s.writes, key)
		}
		a := entry(s.answers, key)
		a.request, a.texts = &request, union(a.texts, answerOf(&request))
		a.warnings, a.mutations = union(a.warnings, request.Warnings...), union(a.mutations, mutationsOf(request.Mutations)...)
		if request.Verdict != result.Admitted {
			a.refusal = &request
		}
	}
}

func (c *comparison) compareRequests(steps pair[*possibleStep]) {
	added := slices.DeleteFunc(slices.Clone(steps[to].writes), func(key write) bool { return steps[from].answers[key] != nil })
	for _, key := range slices.Concat(steps[from].writes, added) {
		a := both(steps, func(s *possibleStep) *answers { return cmp.Or(s.answers[key], &answers{texts: []string{"not sent"}}) })
		if request := a[to].request; request != nil && request.Operation != "delete" {
			c.sources[key.id] = request.Source
		}
		c.compareAnswers(key.subject, a)
	}
}

func (c *comparison) compareAnswers(about subject, a pair[*answers]) {
	texts := both(a, func(a *answers) string { return strings.Join(a.texts, " or ") })
	refused := both(a, func(a *answers) bool { return a.refusal != nil })
	if differ(texts) && (refused[from] || refused[to]) {
		aspect, why := result.AspectAdmission, pair[string]{}
		for side := range a {
			if refused[side] {
				why[side] = a[side].refusal.Message
				if a[side].refusal.NotServed {
					aspect = result.AspectServed
				}
			}
		}
		seen := both(a, func(a *answers) []string { return a.texts })
		c.record(difference{topic{about, aspect}, breakingIf(refused[to] && !refused[from]), texts, reason(why), seen})
		c.diverted[about.id] = c.diverted[about.id] || differ(refused)
		return
	}
	if a[from].request == nil || a[to].request == nil {
		return
	}
	if warnings := ownWarnings(c.noteDeprecations(about.id, a)); differ(warnings) {
		c.add(topic{about, result.AspectWarnings}, result.Notice, warnings, "")
	}
	if mutations := own(both(a, func(a *answers) []string { return a.mutations })); !equal(mutations) {
		c.add(topic{about, result.AspectMutations}, result.Behavior, both(mutations, lines), "")
	}
}

func lines(list []string) string { return strings.Join(list, "\n") }

// noteDeprecations returns the warnings of each side but one: that a kind of policy is deprecated.
// It would come with every policy of every scenario, so it is said once, as a note.
func (c *comparison) noteDeprecations(id result.ObjectID, a pair[*answers]) (warnings pair[[]string]) {
	isPolicy := strings.HasSuffix(id.Group, "kyverno.io") || strings.HasSuffix(id.Group, "karmada.io")
	for side := range a {
		for _, warning := range a[side].warnings {
			if !isPolicy || !strings.Contains(warning, id.Kind) || !strings.Contains(warning, "deprecated") {
				warnings[side] = append(warnings[side], warning)
			} else if !slices.Contains(a[1-side].warnings, warning) {
				c.notes = append(c.notes, result.Note{Message: "only the " + sideNames[side] + " side warns: " + warning})
			}
		}
	}
	return warnings
}

// answerOf names who refused a request, and leaves out their words.
func answerOf(request *result.Request) string {
	if request.NotServed {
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
	return both(left, lines)
}

func mutationsOf(mutations []result.Mutation) []string {
	var list []string
	for _, mutation := range mutations {
		var value bytes.Buffer
		_ = json.Compact(&value, mutation.After) // A field that was removed has no value.
		list = append(list, withoutGenerated(mutation.Path+": "+cmp.Or(value.String(), "(removed)")))
	}
	return sorted(list)
}

// addReports files PolicyReports by workload, as Pods and ReplicaSets have generated names.
func (s *possibleStep) addReports(cluster *result.Cluster, names *aliases) {
	if len(cluster.Reports) == 0 {
		return
	}
	tops := map[result.ObjectID]result.ObjectID{}
	for _, w := range cluster.Workloads {
		tops[w.ID] = workload.Top(w.ID, w.Owners)
	}
	for _, pod := range slices.Concat(cluster.Pods, cluster.Evicted) {
		tops[workload.PodID(&pod)] = workload.Of(&pod)
	}
	for _, report := range cluster.Reports {
		about := subject{cluster.Name, names.of(cmp.Or(tops[report.Object], report.Object))}
		s.reports[about] = union(s.reports[about], joined("/", report.Policy, report.Rule)+": "+report.Result)
	}
}

// compareLists takes sorted entries by object, and reports those that one side alone has.
func (c *comparison) compareLists(lists pair[map[subject][]string], aspect result.Aspect, severity result.Severity) {
	for _, about := range keysOf(lists, compareSubjects) {
		left := own(pair[[]string]{lists[from][about], lists[to][about]})
		if !equal(left) && !c.diverted[about.id] {
			c.report(difference{topic: topic{about, aspect}, severity: severity, values: both(left, lines)})
		}
	}
}
