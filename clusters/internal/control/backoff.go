package control

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/landfall/landfall/clusters/internal/gateway"
)

const (
	// firstBackoff is a work queue's wait after one failure. It doubles with each further one.
	firstBackoff = 5 * time.Millisecond
	// mostDoublings bounds the wait. Failures beyond that many are of several objects, or for good.
	mostDoublings = 6

	statefulSetQueue = "statefulset"
	// endpointQueues count each change to a Pod as a retry, although they delay it by nothing.
	endpointQueues = "endpoint"
)

// unawaited are the queues whose delayed items need no waiting for. Either an event follows each
// failure and queues the item at once, or the object is requeued, or converge names the timer.
var unawaited = []string{
	"deployment", "replicaset", "replicationmanager", "daemonset", "daemonset-node-updates", statefulSetQueue,
	"job", "job_orphan_pod", "namespace", "disruption", "disruption_recheck", "stale_pod_disruption", "claims", "volumes",
}

// backoffs finds the work that a sleeping controller manager hides: an item that waits to be tried
// again. That follows only a failure, which shows in an answer or in the log, so the metrics, which
// cost as much as twenty looks at its threads, are read only then.
type backoffs struct {
	// failures counts failed requests and lines of the log, and starting the controllers that wait for their caches.
	failures, starting atomic.Int64

	// failuresRead is the count when the metrics were last read, and activity the journal's place then.
	failuresRead, activity int64
	// retries has each queue's delayed items so far, and retriesRead those that have been allowed for.
	retries, retriesRead map[string]int64
	due                  time.Time
}

func (b *backoffs) readLog(line []byte) bool {
	b.failures.Add(1)
	if bytes.Contains(line, []byte("Waiting for caches to sync")) {
		b.starting.Add(1)
	} else if bytes.Contains(line, []byte("Caches are synced")) {
		b.starting.Add(-1)
	}
	return true
}

func (b *backoffs) noteFailures(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := &gateway.Answer{ResponseWriter: w}
		next.ServeHTTP(answer, r)
		if answer.Refused() {
			b.failures.Add(1)
		}
	})
}

// Read implements [Idle].
func (b *backoffs) Read(metrics []byte) (int64, string) {
	b.retries = Queues{}.samples(metrics, "workqueue_retries_total")
	return Queues{}.Read(metrics)
}

// wait is nil unless a retry is yet to come.
func (b *backoffs) wait(program *Program) *Wait {
	if time.Now().Before(b.due) {
		return YetTo(program.Name, "try something again")
	}
	return nil
}

// check is called when the program sleeps. Unless thorough, it reads the metrics only after a failure.
func (b *backoffs) check(ctx context.Context, program *Program, thorough bool) *Wait {
	failures := b.failures.Load()
	if failures != b.failuresRead || b.starting.Load() > 0 {
		program.Doubt()
	} else if !thorough {
		return nil
	}
	if _, wait := program.Work(ctx); wait != nil {
		return wait
	}
	b.failuresRead = failures
	b.allowForRetries(program.cluster.Journal.Activity().Any, time.Now())
	return b.wait(program)
}

// allowForRetries sets the time by which what has failed since the last reading is tried again.
// What failed while nothing changed would only fail again.
func (b *backoffs) allowForRetries(activity int64, now time.Time) {
	for queue, retries := range b.retries {
		risen := retries - b.retriesRead[queue]
		if risen <= 0 || activity == b.activity || slices.Contains(unawaited, queue) || strings.HasPrefix(queue, endpointQueues) {
			continue
		}
		if due := now.Add(firstBackoff << min(risen-1, mostDoublings)); due.After(b.due) {
			b.due = due
		}
	}
	b.activity, b.retriesRead = activity, maps.Clone(b.retries)
}
