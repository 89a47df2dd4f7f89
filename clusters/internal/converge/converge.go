// Package converge says, from a cluster's objects alone, what is not yet reconciled. These checks
// decide only how long to wait, never an outcome: a wrong one can give a timeout, not a verdict.
// They cover what idle queues cannot show, such as a controller in backoff or on a timer.
package converge

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// Component is the program that has work to do.
type Component int

// The components of one cluster.
const (
	Controllers Component = iota
	Scheduler
	Kubelet
)

// Work is one piece of unfinished work.
type Work struct {
	Component Component
	// Task completes "has yet to".
	Task string
}

func workFor(component Component, format string, args ...any) *Work {
	return &Work{Component: component, Task: fmt.Sprintf(format, args...)}
}

// Checker looks for unfinished work in one cluster.
type Checker struct {
	Journal *journal.Journal
	// Refused reports whether the API server turned down what the object's controller asked for.
	Refused func(types.UID) bool
	// Deciding reports whether the scheduler has yet to finish with the Pod.
	Deciding func(*corev1.Pod) bool
	// Held reports whether the Pod's start or stop waits for its turn.
	Held func(*corev1.Pod) bool
	// CannotStart reports whether the Pod's kubelet cannot start it.
	CannotStart func(*corev1.Pod) bool
	// StoresOnly is set where workloads are only stored, as on a Karmada control plane.
	StoresOnly bool

	// deadlines has when each Pod's toleration of a NoExecute taint runs out.
	deadlines map[types.UID]time.Time
}

// Cluster returns some unfinished work, or nil. With statuses it also waits for the slow ones.
func (c *Checker) Cluster(statuses bool) *Work {
	if !c.StoresOnly {
		for _, resource := range journal.Workloads {
			for _, entry := range c.Journal.Entries(resource) {
				if work := c.workload(entry.Object(), statuses); work != nil {
					return work
				}
			}
		}
		pods := journal.List[*corev1.Pod](c.Journal, journal.Pods)
		for _, pod := range pods {
			if work := c.pod(pod); work != nil {
				return work
			}
		}
		if work := first(c.nodes, c.claims, func() *Work { return c.evictions(pods) }, func() *Work { return c.budgets(pods) }); work != nil {
			return work
		}
	}
	return first(c.Admission, c.deletions)
}

func first(checks ...func() *Work) *Work {
	for _, check := range checks {
		if work := check(); work != nil {
			return work
		}
	}
	return nil
}

// Pods returns unfinished work of the scheduler or a kubelet, or nil.
func (c *Checker) Pods() *Work {
	for _, pod := range journal.List[*corev1.Pod](c.Journal, journal.Pods) {
		if work := c.pod(pod); work != nil {
			return work
		}
	}
	return nil
}
