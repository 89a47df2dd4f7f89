// Package converge says, from a cluster's objects alone, what work is still owed. These checks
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

// Party is who owes the work.
type Party int

// The parties of one cluster.
const (
	Controllers Party = iota
	Scheduler
	Kubelet
)

// Debt is one piece of unfinished work.
type Debt struct {
	Party Party
	// Work completes "has yet to".
	Work string
}

func owes(party Party, format string, args ...any) *Debt {
	return &Debt{Party: party, Work: fmt.Sprintf(format, args...)}
}

// Checker looks for unfinished work in one cluster.
type Checker struct {
	Journal *journal.Journal
	// Refused reports whether the API server turned down what the object's controller asked for.
	Refused func(types.UID) bool
	// Deciding reports whether the scheduler has yet to finish with the Pod.
	Deciding func(*corev1.Pod) bool
	// Stuck reports whether the Pod's kubelet cannot start it.
	Stuck func(*corev1.Pod) bool
	// Inert is set where workloads are only stored, as on a Karmada control plane.
	Inert bool

	// deadlines has when each Pod's toleration of a NoExecute taint runs out.
	deadlines map[types.UID]time.Time
}

// Cluster returns some unfinished work, or nil. With statuses it also waits for the slow ones.
func (c *Checker) Cluster(statuses bool) *Debt {
	if !c.Inert {
		for _, resource := range journal.Workloads {
			for _, entry := range c.Journal.Entries(resource) {
				if debt := c.workload(entry.Object(), statuses); debt != nil {
					return debt
				}
			}
		}
		pods := journal.List[*corev1.Pod](c.Journal, journal.Pods)
		for _, pod := range pods {
			if debt := c.pod(pod); debt != nil {
				return debt
			}
		}
		if debt := first(c.nodes, c.claims, func() *Debt { return c.evictions(pods) }, func() *Debt { return c.budgets(pods) }); debt != nil {
			return debt
		}
	}
	return first(c.Admission, c.deletions)
}

// Tree returns unfinished work of one workload or Pod and all below it, or nil.
func (c *Checker) Tree(uid types.UID) *Debt {
	entry := c.Journal.ByUID(uid)
	if entry == nil || c.Inert {
		return nil
	}
	if pod, ok := entry.Object().(*corev1.Pod); ok {
		return c.pod(pod)
	}
	if debt := c.workload(entry.Object(), false); debt != nil {
		return debt
	}
	for _, child := range journal.Children[object](c.Journal, uid) {
		if debt := c.Tree(child.GetUID()); debt != nil {
			return debt
		}
	}
	return nil
}

func first(checks ...func() *Debt) *Debt {
	for _, check := range checks {
		if debt := check(); debt != nil {
			return debt
		}
	}
	return nil
}
