package clusters

import corev1 "k8s.io/api/core/v1"

// Federation is what a Karmada control plane knows and intends. What came of it is in the members.
type Federation struct {
	Members map[string]Registration
	// Templates are the objects that were stored since the last reset, or that have a binding.
	Templates []Template
	// GatesOff says, for each policy that asks for something whose feature gate is off, what that is.
	GatesOff map[Ref][]string
}

// Ref names an object.
type Ref struct{ APIVersion, Kind, Namespace, Name string }

// Registration is a member as its Cluster object describes it.
type Registration struct {
	Labels           map[string]string
	Provider, Region string
	Zones            []string
	Taints           []corev1.Taint
	Ready            bool
}

// Template is an object that Karmada could propagate.
type Template struct {
	Ref
	// Policy claimed it, and is zero if none did. Matched are the other policies that select it.
	Policy  Ref
	Matched []Ref
	// RequiredBy are the workloads that it follows as a dependency.
	RequiredBy []Ref
	// Message is Karmada's reason for not scheduling it, and Obstacles are those for not delivering it.
	Message   string
	Obstacles []string
	// Scheduled is what its binding asks for.
	Scheduled Split
}

// Split maps each chosen member to its replicas: zero for an object that has none.
type Split map[string]int
