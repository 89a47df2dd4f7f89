package reports

import (
	"bytes"
	"encoding/json"

	"github.com/landfall/landfall/harness/result"
)

func isSecret(id result.ObjectID) bool { return id.Group == "" && id.Kind == "Secret" }

// admission explains the answer to one request.
func admission(request result.Request) block {
	b := block{Title: join(" ", "Admission:", request.Operation, request.Object.String(), wrapped("in ", request.Cluster, ""),
		"was", string(request.Verdict))}
	if request.Verdict != result.Admitted {
		b.Tone = warn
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
	for _, m := range request.Mutations {
		b.fact("mutation", mutation(m, isSecret(request.Object)), plain)
	}
	return b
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
		t.add(cell{Text: blocked.Pod.Namespace + "/" + blocked.Pod.Name}, cell{Text: blocked.Message})
	}
	return t.titled(join(" ", "The drain of", drain.Node, wrapped("in ", drain.Cluster, ""), "is blocked"), warn)
}
