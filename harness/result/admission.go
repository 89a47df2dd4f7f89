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

// PolicyResult is one entry of a PolicyReport.
type PolicyResult struct {
	Object ObjectID `json:"object"`
	Policy string   `json:"policy"`
	Rule   string   `json:"rule,omitempty"`
	// Result is pass, fail, warn, error or skip.
	Result  string `json:"result"`
	Message string `json:"message,omitempty"`
}
