package assume

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/landfall/landfall/clusters"
)

// remedies match what the programs say when something is missing that could be assumed.
var remedies = []struct {
	complaint  *regexp.Regexp
	otherwise  string
	assumption clusters.Assumption
}{
	{regexp.MustCompile(`namespaces "[^"]+" not found`), "apply the Namespace first", clusters.AssumeNamespaces},
	{
		regexp.MustCompile(`(?i)(secret|configmap|serviceaccount|RuntimeClass)s? "[^"]+" not found|no PriorityClass with name`),
		"apply it first", clusters.AssumeReferences,
	},
	{
		regexp.MustCompile(`unbound immediate PersistentVolumeClaims|storageclass\.storage\.k8s\.io "[^"]+" not found`),
		"apply a StorageClass", clusters.AssumeStorageClass,
	},
	{regexp.MustCompile(`(?i)readiness ?gate`), "patch the Pod's status", clusters.AssumeReadinessGates},
}

var unknownKind = regexp.MustCompile(`the cluster serves no kind \S+ in ([^/\s]+)/`)

// Advice says which assumption would mend what a message complains of. It is empty if none would,
// or if that one is made already.
func Advice(message string, made []clusters.Assumption) string {
	advice := func(otherwise string, assumption clusters.Assumption) string {
		if slices.Contains(made, assumption) {
			return ""
		}
		return fmt.Sprintf("%s, or add %s", otherwise, Written(assumption))
	}
	kind := unknownKind.FindStringSubmatch(message)
	if kind != nil && IsCustom(kind[1]) {
		return advice("apply its CRD", clusters.AssumeKinds)
	}
	for _, remedy := range remedies {
		if remedy.complaint.MatchString(message) {
			return advice(remedy.otherwise, remedy.assumption)
		}
	}
	return ""
}

// Written says how to make an assumption.
func Written(assumption clusters.Assumption) string {
	return fmt.Sprintf(`"assume: [%s]" to the topology`, assumption)
}
