// Package redact keeps the values of Secrets out of results.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

const (
	hidden = "(hidden)"
	// shortest keeps a value such as "1" from blanking out every message. A Secret's own content
	// and mutations are dropped whatever their length.
	shortest = 4
)

// Secrets is the values that a scenario has sent. Its zero value is ready to use.
type Secrets struct {
	values   map[string]bool
	replacer *strings.Replacer
}

// IsSecret reports whether the object is a Secret.
func IsSecret(id result.ObjectID) bool { return id.Group == "" && id.Kind == "Secret" }

// Foresee notes the values in every Secret that the steps will send, as another object may hold one first.
func (s *Secrets) Foresee(steps []scenario.Step) {
	for _, step := range steps {
		apply, _ := step.Action.(scenario.Apply)
		for _, object := range apply.Objects {
			if IsSecret(result.ObjectID{Group: object.GroupVersionKind().Group, Kind: object.GetKind()}) {
				content, _ := object.MarshalJSON()
				s.Learn(content)
			}
		}
		patch, _ := step.Action.(scenario.Patch)
		for _, target := range patch.Targets {
			kind, _, _ := strings.Cut(strings.ToLower(target.Ref.Kind), ".")
			if kind == "secret" || kind == "secrets" {
				s.Learn(target.Patch)
			}
		}
	}
}

// Learn notes the values in a Secret, or in a patch for one.
func (s *Secrets) Learn(secret []byte) {
	var fields struct{ Data, StringData json.RawMessage }
	_ = json.Unmarshal(secret, &fields)
	s.learn(fields.Data)
	s.learn(fields.StringData)
}

// learn goes into maps and lists too, which a forgotten "|" makes of a value. The API server quotes them as it refuses.
func (s *Secrets) learn(raw json.RawMessage) {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	if json.Unmarshal(raw, &fields) == nil || json.Unmarshal(raw, &items) == nil {
		for _, inner := range slices.AppendSeq(items, maps.Values(fields)) {
			s.learn(inner)
		}
		return
	}
	value := string(raw)
	_ = json.Unmarshal(raw, &value)
	s.add(value, base64.StdEncoding.EncodeToString([]byte(value)))
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
		s.add(string(decoded))
	}
}

// LearnValues notes passwords that may stand anywhere, such as those that a chart makes up.
func (s *Secrets) LearnValues(values ...string) {
	for _, value := range values {
		s.add(value, base64.StdEncoding.EncodeToString([]byte(value)))
	}
}

func (s *Secrets) add(values ...string) {
	if s.values == nil {
		s.values = map[string]bool{}
	}
	for _, value := range values {
		// Messages quote values, trim them, and fold long ones at their line breaks.
		quoted := strconv.Quote(value)
		for _, form := range append(strings.Split(value, "\n"), value, quoted[1:len(quoted)-1]) {
			if form = strings.TrimSpace(form); len(form) >= shortest {
				s.values[form], s.replacer = true, nil
			}
		}
	}
}

// Text hides every known value in the texts.
func (s *Secrets) Text(texts ...*string) {
	if len(s.values) == 0 {
		return
	}
	if s.replacer == nil {
		var pairs []string
		for _, value := range slices.SortedFunc(maps.Keys(s.values), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
			pairs = append(pairs, value, hidden)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	for _, text := range texts {
		*text = s.replacer.Replace(*text)
	}
}

// Lines returns the lines with every known value hidden.
func (s *Secrets) Lines(lines []string) []string {
	lines = slices.Clone(lines)
	for i := range lines {
		s.Text(&lines[i])
	}
	return lines
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

func (s *Secrets) json(document json.RawMessage) json.RawMessage {
	if len(s.values) == 0 || document == nil {
		return document
	}
	return jsonString.ReplaceAllFunc(document, func(literal []byte) []byte {
		var text string
		_ = json.Unmarshal(literal, &text)
		s.Text(&text)
		literal, _ = json.Marshal(text)
		return literal
	})
}

// Checks hides every known value in verdicts.
func (s *Secrets) Checks(checks []result.Check) {
	for _, check := range checks {
		for i := range check.Held {
			s.Text(&check.Held[i])
		}
		for i := range check.Mismatches {
			mismatch := &check.Mismatches[i]
			s.Text(&mismatch.Expected, &mismatch.Actual, &mismatch.Why)
		}
	}
}

// Observation returns a copy with no value of a Secret, in its own content or anywhere else.
func (s *Secrets) Observation(observation result.Observation) *result.Observation {
	observation.Requests = edited(observation.Requests, func(request *result.Request) {
		s.Text(&request.Message)
		request.Warnings = s.Lines(request.Warnings)
		request.Denials = edited(request.Denials, func(denial *result.Denial) { s.Text(&denial.Message) })
		request.Mutations = s.mutations(request.Object, request.Mutations)
	})
	observation.Clusters = edited(observation.Clusters, func(cluster *result.Cluster) {
		cluster.Workloads = edited(cluster.Workloads, func(workload *result.Workload) { s.Text(&workload.Refused) })
		cluster.Refusals = edited(cluster.Refusals, func(refusal *result.Refusal) {
			s.Text(&refusal.Message)
			refusal.Denials = edited(refusal.Denials, func(denial *result.Denial) { s.Text(&denial.Message) })
		})
		cluster.Pods, cluster.Evicted = edited(cluster.Pods, s.pod), edited(cluster.Evicted, s.pod)
		cluster.Reports = edited(cluster.Reports, func(report *result.PolicyResult) { s.Text(&report.Message) })
		cluster.Mutated = edited(cluster.Mutated, func(m *result.Mutated) { m.Mutations = s.mutations(m.Object, m.Mutations) })
		cluster.Objects = edited(cluster.Objects, func(object *result.Object) {
			if object.Content = s.json(object.Content); IsSecret(object.ID) {
				object.Content = json.RawMessage("{}")
			}
		})
	})
	if observation.Drain != nil {
		drain := *observation.Drain
		drain.Blocked = edited(drain.Blocked, func(eviction *result.BlockedEviction) { s.Text(&eviction.Message) })
		observation.Drain = &drain
	}
	observation.Propagations = edited(observation.Propagations, func(propagation *result.Propagation) { s.Text(&propagation.Message) })
	return &observation
}

func (s *Secrets) pod(pod *result.Pod) { s.Text(&pod.Message, &pod.NodeRules) }

func (s *Secrets) mutations(object result.ObjectID, mutations []result.Mutation) []result.Mutation {
	return edited(mutations, func(mutation *result.Mutation) {
		mutation.Before, mutation.After = s.json(mutation.Before), s.json(mutation.After)
		if IsSecret(object) {
			mutation.Before, mutation.After = nil, json.RawMessage(strconv.Quote(hidden))
		}
	})
}

func edited[T any](items []T, edit func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		edit(&items[i])
	}
	return items
}
