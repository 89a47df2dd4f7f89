// Package workload knows the kinds of workloads, and which workload each Pod belongs to.
package workload

import (
	"slices"

	"github.com/landfall/landfall/harness/result"
)

// Kind is a built-in kind that has Pods, or is one.
type Kind struct {
	Group, Name string
	// Template is the path to its Pod template. A Pod is its own.
	Template []string
	// Rollouts is set if kubectl rollout takes it.
	Rollouts bool
}

var template = []string{"spec", "template"}

var kinds = []Kind{
	{Group: "apps", Name: "Deployment", Template: template, Rollouts: true},
	{Group: "apps", Name: "StatefulSet", Template: template, Rollouts: true},
	{Group: "apps", Name: "DaemonSet", Template: template, Rollouts: true},
	{Group: "apps", Name: "ReplicaSet", Template: template},
	{Name: "ReplicationController", Template: template},
	{Group: "batch", Name: "Job", Template: template},
	{Group: "batch", Name: "CronJob", Template: []string{"spec", "jobTemplate", "spec", "template"}},
	{Name: "Pod"},
}

// KindNamed finds a kind by its name, such as Deployment.
func KindNamed(name string) (Kind, bool) {
	at := slices.IndexFunc(kinds, func(kind Kind) bool { return kind.Name == name })
	if at < 0 {
		return Kind{}, false
	}
	return kinds[at], true
}

// Is reports whether the object is of a kind that has Pods, or is a Pod.
func Is(id result.ObjectID) bool {
	kind, found := KindNamed(id.Kind)
	return found && kind.Group == id.Group
}

// PodSpec is the path to the spec of its Pods.
func (k Kind) PodSpec() []string { return slices.Concat(k.Template, []string{"spec"}) }
