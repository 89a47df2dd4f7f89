package result

// Member is a cluster as Karmada's control plane describes it.
type Member struct {
	Labels   map[string]string `json:"labels,omitempty"`
	Provider string            `json:"provider,omitempty"`
	Region   string            `json:"region,omitempty"`
	Zones    []string          `json:"zones,omitempty"`
	Taints   []string          `json:"taints,omitempty"`
	Ready    bool              `json:"ready"`
}

// Propagation is what became of one object of a Karmada control plane.
type Propagation struct {
	Object ObjectID `json:"object"`
	// Policy is the policy that claimed the object, if any did.
	Policy *ObjectID `json:"policy,omitempty"`
	// AlsoMatched are the other policies whose selectors match it.
	AlsoMatched []ObjectID `json:"alsoMatched,omitempty"`
	// RequiredBy lists the workloads that it follows as a dependency.
	RequiredBy []ObjectID `json:"requiredBy,omitempty"`
	// Message is Karmada's reason for not scheduling it or, failing that, for not delivering it.
	Message string `json:"message,omitempty"`
	// GatesOff names each feature gate that is off although a policy that bears on it needs it.
	GatesOff []string `json:"gatesOff,omitempty"`
	// Scheduled is what the binding asks for; Copies is what the members really hold.
	Scheduled []Copy `json:"scheduled,omitempty"`
	Copies    []Copy `json:"copies,omitempty"`
	// Alternatives and TiesUnknown are found only in stored results that have no outcomes. They hold
	// the splits that were inferred to be as likely, and whether the scheduler gave no evidence of them.
	Alternatives [][]Copy `json:"alternatives,omitempty"`
	TiesUnknown  bool     `json:"tiesUnknown,omitempty"`
}

// Copy is an object's presence in one member.
type Copy struct {
	Cluster string `json:"cluster"`
	// Replicas is nil for an object that has none.
	Replicas *int `json:"replicas,omitempty"`
}
