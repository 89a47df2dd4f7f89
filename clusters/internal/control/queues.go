package control

import (
	"bytes"
	"fmt"
	"strconv"
)

// Queues reads a program's work queues from its metrics. A queue is idle when every item that
// was added has been finished.
type Queues struct {
	// Restless, if set, names the queues that never rest, such as a heartbeat's.
	Restless func(queue string) bool
}

// Read implements [Idle].
func (q Queues) Read(metrics []byte) (work int64, busy string) {
	added, done := q.samples(metrics, "workqueue_adds_total"), q.samples(metrics, "workqueue_work_duration_seconds_count")
	if len(added) == 0 {
		return 0, "has not started its controllers"
	}
	for queue, count := range added {
		if count != done[queue] {
			return 0, fmt.Sprintf("still has work in its %s queue", queue)
		}
		work += count
	}
	return work, ""
}

// samples has the value of one metric for each queue. Prometheus' own parser builds every family on the
// page, which for the controller manager takes 2.8 ms to this one's 0.04 ms.
func (q Queues) samples(metrics []byte, metric string) map[string]int64 {
	values, opening := map[string]int64{}, []byte(metric+"{")
	for line := range bytes.SplitSeq(metrics, []byte("\n")) {
		if !bytes.HasPrefix(line, opening) {
			continue
		}
		_, rest, _ := bytes.Cut(line, []byte(`name="`))
		name, rest, _ := bytes.Cut(rest, []byte(`"`))
		_, number, _ := bytes.Cut(rest, []byte("} "))
		value, err := strconv.ParseFloat(string(number), 64)
		if err == nil && (q.Restless == nil || !q.Restless(string(name))) {
			values[string(name)] += int64(value)
		}
	}
	return values
}
