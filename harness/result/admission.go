package result

import "encoding/json"

// Verdict is the API server's answer to a request.
type Verdict string

// The answers to a request.
const (
	Admitted Verdict = "admitted"
	// Denied means refused by a policy, a webhook, Pod Security or a quota.
	Denied Verdict = "denied"
	// Invalid means refused by the API server's own validation, or that its API is not served.
	Invalid Verdict = "invalid"
)

// Request is one write that a step sent, and its answer.
type Request struct {
	Cluster string   `json:"cluster,omitempty"`
	Object  ObjectID `json:"object"`
	// GenerateName is set if the API server was left to complete the object's name.
	GenerateName string `json:"generateName,omitempty"`
	// APIVersion is the version in which the object was sent.
	APIVersion string `json:"apiVersion,omitempty"`
	// Operation is create, update or delete.
	Operation string `json:"operation"`
	// Source is the fixture's file and line, or the step's.
	Source  Position `json:"source,omitzero"`
	Verdict Verdict  `json:"verdict"`
	// NotServed is set when the cluster does not have the object's API.
	NotServed bool   `json:"notServed,omitempty"`
	Message   string `json:"message,omitempty"`
	// Denials names each policy and rule that refused the request, where the answer says.
	Denials  []Denial `json:"denials,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Mutations are the changes that admission made. Defaulted fields are not among them.
	Mutations []Mutation `json:"mutations,omitempty"`
	// MutatedBy names the rules that made them, as far as the programs say.
	MutatedBy []Rule `json:"mutatedBy,omitempty"`
}

// Denial is one rule's refusal of a request.
type Denial struct {
	Policy  string `json:"policy"`
	Rule    string `json:"rule,omitempty"`
	Message string `json:"message,omitempty"`
}

// Mutation is one field that admission added, changed or removed.
type Mutation struct {
	Path   string          `json:"path"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}

// Rule is one rule of a policy. A policy of a kind that has no rules has only its own name.
type Rule struct {
	Policy string `json:"policy"`
	Rule   string `json:"rule,omitempty"`
}

func (r Rule) String() string {
	if r.Rule == "" {
		return r.Policy
	}
	return r.Policy + ", rule " + r.Rule
}

// Stage says when an object was changed.
type Stage string

// The stages at which an object can change, other than the admission of a step's own request.
const (
	// StageOverride is Karmada's making of a copy for a member.
	StageOverride Stage = "override"
	// StageMember is the admission of that copy in the member.
	StageMember Stage = "member"
	// StageExisting is Kyverno's mutation of an object that was already stored.
	StageExisting Stage = "existing"
)

// Mutated is what policies changed in one object at one stage.
type Mutated struct {
	Object    ObjectID   `json:"object"`
	Stage     Stage      `json:"stage"`
	By        []Rule     `json:"by,omitempty"`
	Mutations []Mutation `json:"mutations,omitempty"`
}

// PolicyResult is one entry of a PolicyReport.
type PolicyResult struct {
	Object ObjectID `json:"object"`
	Policy string   `json:"policy"`
	Rule   string   `json:"rule,omitempty"`
	// Result is pass, fail, warn, error or skip.
	Result  string `json:"result"`
	Message string `json:"message,omitempty"`
}
