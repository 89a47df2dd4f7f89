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
	// Message is Karmada's reason for not scheduling it.
	Message string `json:"message,omitempty"`
	// Scheduled is what the binding asks for; Copies is what the members really hold.
	Scheduled []Copy `json:"scheduled,omitempty"`
	Copies    []Copy `json:"copies,omitempty"`
	// Alternatives are other splits that Karmada's tie-break could as well have chosen.
	Alternatives [][]Copy `json:"alternatives,omitempty"`
}

// Copy is an object's presence in one member.
type Copy struct {
	Cluster string `json:"cluster"`
	// Replicas is nil for an object that has none.
	Replicas *int `json:"replicas,omitempty"`
}
