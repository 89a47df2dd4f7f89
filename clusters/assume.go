package clusters

import "slices"

// Assumption is something that manifests take for granted of the rest of a cluster.
type Assumption string

// The assumptions that a topology can make. Nothing is assumed of an object that the inputs define.
const (
	// AssumeNamespaces says that the namespaces that objects use exist.
	AssumeNamespaces Assumption = "namespaces"
	// AssumeReferences says so of the Secrets, ConfigMaps, service accounts, and priority and runtime
	// classes that Pods name.
	AssumeReferences Assumption = "references"
	// AssumeKinds says that an unknown kind has a definition that accepts anything.
	AssumeKinds Assumption = "kinds"
	// AssumeStorageClass says that there is a default StorageClass, and any other that a claim names.
	AssumeStorageClass Assumption = "storageClass"
	// AssumeWebhooks says that webhooks and APIServices that name a Service let everything through.
	AssumeWebhooks Assumption = "webhooks"
	// AssumeReadinessGates says that some controller sets them.
	AssumeReadinessGates Assumption = "readinessGates"
)

// Assumptions lists them all.
func Assumptions() []Assumption {
	return []Assumption{AssumeNamespaces, AssumeReferences, AssumeKinds, AssumeStorageClass, AssumeWebhooks, AssumeReadinessGates}
}

// Assumes reports whether the topology makes the assumption.
func (t Topology) Assumes(assumption Assumption) bool { return slices.Contains(t.Assume, assumption) }
