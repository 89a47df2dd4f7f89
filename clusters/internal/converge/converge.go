// Package converge names what is worth waiting for in a cluster whose programs are all idle: the
// controllers' timers, and the work of kubelets and the API server, which show no idleness. It
// decides no outcome, and a timer that it names in error costs only that timer's length.
package converge

import (
	"cmp"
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
	APIServer
)

// Work is one piece of unfinished work.
type Work struct {
	Component Component
	// Task completes "has yet to".
	Task string
	// Due is when the timer that it waits for has fired. It is zero if there is no such bound.
	Due time.Time
	// Requeue, if set, is an object that its controller must be shown again.
	Requeue *journal.Entry
}

func workFor(component Component, format string, args ...any) *Work {
	return &Work{Component: component, Task: fmt.Sprintf(format, args...)}
}

// timer is work that an idle program does by itself within a known time, if it ever does.
type timer struct {
	*Work
	length time.Duration
	// revision is that of the last change that may have started it.
	revision int64
	// subject, if set, is requeued when the time is over. A work queue keeps one timer for each
	// object, so a retry may have taken this one's place.
	subject *journal.Entry
}

type timerKey struct {
	task     string
	revision int64
}

// Checker looks for unfinished work in one cluster.
type Checker struct {
	Journal *journal.Journal
	// Refused reports whether the API server turned down a request about the object, or on its behalf.
	Refused func(types.UID) bool
	// Deciding reports whether the scheduler has yet to finish with the Pod.
	Deciding func(*corev1.Pod) bool
	// Held reports whether the Pod's start or stop waits for its turn.
	Held func(*corev1.Pod) bool
	// CannotStart reports whether the Pod's kubelet cannot start it.
	CannotStart func(*corev1.Pod) bool
	// Failed reports whether the node has been made to stop answering.
	Failed func(node string) bool
	// StoresOnly is set where workloads are only stored, as on a Karmada control plane.
	StoresOnly bool

	// started has when each timer was first seen, and requeued those whose subject has been requeued.
	started  map[timerKey]time.Time
	requeued map[timerKey]bool
}

// Unfinished returns some work to wait for, or nil. With statuses it also waits for those that are
// written late. The programs must have been idle just before, so that their timers have started.
func (c *Checker) Unfinished(now time.Time, statuses bool) *Work {
	changed := c.Journal.Changed()
	timers, work := c.deletions(changed), cmp.Or(c.Admission(), c.definitions(changed))
	if !c.StoresOnly {
		pods := journal.List[*corev1.Pod](c.Journal, journal.Pods)
		timers = append(append(timers, c.bindings(pods)...), c.workloads(statuses)...)
		work = cmp.Or(work, c.Kubelets())
	}
	if work != nil {
		return work
	}
	return c.earliest(now, timers)
}

// earliest forgets the timers that are no longer named, and returns the next to fire.
func (c *Checker) earliest(now time.Time, timers []timer) (next *Work) {
	started, requeued := map[timerKey]time.Time{}, map[timerKey]bool{}
	for _, t := range timers {
		key := timerKey{t.Task, t.revision}
		start, running := c.started[key]
		if !running {
			start = now
		}
		started[key], requeued[key], t.Due = start, c.requeued[key], start.Add(t.length)
		switch {
		case next != nil && next.Requeue != nil:
		case t.Due.After(now):
			if next == nil || t.Due.Before(next.Due) {
				next = t.Work
			}
		case t.subject != nil && !requeued[key]:
			next, t.Requeue, requeued[key] = t.Work, t.subject, true
		}
	}
	c.started, c.requeued = started, requeued
	return next
}
