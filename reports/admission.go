package reports

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

func isSecret(id result.ObjectID) bool { return id.Group == "" && id.Kind == "Secret" }

// admission explains the answer to one request.
func admission(request result.Request) block {
	b := block{Title: join(" ", "Admission:", request.Operation, request.Object.String(), wrapped("in ", request.Cluster, ""),
		"was", string(request.Verdict))}
	if request.Verdict != result.Admitted {
		b.Tone, b.subject, b.cause = warn, request.Object.String(), "refused "+ownName.ReplaceAllString(request.Message, "")
		b.fact("written at", request.Source.String(), plain)
	}
	if request.NotServed {
		b.fact("not served", join(" ", request.APIVersion, request.Object.Kind), plain)
	}
	explained := false
	for _, denial := range request.Denials {
		b.fact("policy", denial.Policy, plain)
		b.fact("rule", denial.Rule, plain)
		b.fact("message", denial.Message, plain)
		explained = explained || denial.Message != ""
	}
	if !explained {
		b.fact("message", request.Message, plain)
	}
	for _, warning := range request.Warnings {
		b.fact("warning", warning, warn)
	}
	b.mutations(request.Object, request.MutatedBy, request.Mutations)
	return b
}

func (b *block) mutations(object result.ObjectID, by []result.Rule, mutations []result.Mutation) {
	b.fact("mutated by", strings.Join(each(by, result.Rule.String), "\n"), plain)
	for _, m := range mutations {
		b.fact("mutation", mutation(m, isSecret(object)), plain)
	}
}

var stageWords = map[result.Stage]string{
	result.StageOverride: "was overridden", result.StageMember: "was mutated at admission", result.StageExisting: "was mutated in place",
}

// mutated shows what policies changed in the wanted objects, apart from the step's own requests.
func mutated(o *result.Observation, wanted func(result.ObjectID) bool) []block {
	var blocks []block
	for _, cluster := range pointers(o.Clusters) {
		for _, m := range only(cluster.Mutated, func(m result.Mutated) bool { return wanted(m.Object) }) {
			b := block{Title: join(" ", m.Object.String(), stageWords[m.Stage], wrapped("in ", cluster.Name, ""))}
			b.mutations(m.Object, m.By, m.Mutations)
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// remarkable reports whether admission refused or changed a request. Its warnings are among the notes.
func remarkable(r result.Request) bool {
	return r.Verdict != result.Admitted || len(r.Mutations)+len(r.MutatedBy) > 0
}

func mutation(m result.Mutation, secret bool) string {
	value := func(raw json.RawMessage) string {
		var compact bytes.Buffer
		if secret || json.Compact(&compact, raw) != nil {
			return "(hidden)"
		}
		return compact.String()
	}
	switch {
	case len(m.Before) == 0:
		return m.Path + " set to " + value(m.After)
	case len(m.After) == 0:
		return m.Path + " removed, was " + value(m.Before)
	}
	return m.Path + " changed from " + value(m.Before) + " to " + value(m.After)
}

// policyReports lists the PolicyReport entries about an object.
func policyReports(o *result.Observation, id result.ObjectID) []block {
	t := &table{Head: []string{"Cluster", "Policy", "Rule", "Result", "Message"}}
	tones := map[string]tone{"pass": good, "fail": bad, "error": bad, "warn": warn}
	for _, cluster := range pointers(o.Clusters) {
		for _, entry := range cluster.Reports {
			if entry.Object == id {
				t.add(cell{Text: cluster.Name}, cell{Text: entry.Policy}, cell{Text: entry.Rule},
					cell{entry.Result, tones[entry.Result]}, cell{Text: entry.Message})
			}
		}
	}
	return t.titled("Policy reports on "+id.String(), plain)
}

// blockedDrain lists the Pods that a drain could not evict.
func blockedDrain(drain *result.Drain) []block {
	if drain == nil {
		return nil
	}
	t := &table{Head: []string{"Pod", "Message"}}
	for _, blocked := range drain.Blocked {
		t.add(texts(blocked.Pod.Namespace+"/"+blocked.Pod.Name, blocked.Message)...)
	}
	return t.titled(join(" ", "The drain of", drain.Node, wrapped("in ", drain.Cluster, ""), "is blocked"), warn)
}
