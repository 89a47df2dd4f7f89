package control

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strconv"
)

// Queues reads a program's work queues from its metrics. A queue is idle when every item that
// was added has been finished.
type Queues struct {
	Component string
	URL       string
	Client    *http.Client
	// Restless, if set, names the queues that never rest, such as a heartbeat's.
	Restless func(queue string) bool
}

// Read returns a figure that rises with all work, or the wait for a queue that is not idle.
func (q Queues) Read(ctx context.Context) (int64, *Wait, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, q.URL, nil)
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Accept-Encoding", "identity")
	response, err := q.Client.Do(request)
	if err != nil {
		// If it has died, the run's context ends and says so.
		return 0, &Wait{Component: q.Component, Reason: "does not answer"}, nil
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return 0, &Wait{Component: q.Component, Reason: "answers " + response.Status + " for its metrics"}, nil
	}
	var added int64
	open := map[string]int64{}
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if queue, count, ok := q.sample(lines.Bytes(), "workqueue_adds_total{"); ok {
			open[queue] += count
			added += count
		} else if queue, count, ok := q.sample(lines.Bytes(), "workqueue_work_duration_seconds_count{"); ok {
			open[queue] -= count
		}
	}
	if lines.Err() != nil || len(open) == 0 {
		return 0, &Wait{Component: q.Component, Reason: "has not started its controllers"}, nil
	}
	for queue, count := range open {
		if count != 0 {
			return 0, &Wait{Component: q.Component, Reason: fmt.Sprintf("still has work in its %s queue", queue)}, nil
		}
	}
	return added, nil, nil
}

func (q Queues) sample(line []byte, metric string) (queue string, count int64, ok bool) {
	if !bytes.HasPrefix(line, []byte(metric)) {
		return "", 0, false
	}
	_, rest, _ := bytes.Cut(line, []byte(`name="`))
	name, rest, _ := bytes.Cut(rest, []byte(`"`))
	_, number, _ := bytes.Cut(rest, []byte("} "))
	value, err := strconv.ParseFloat(string(number), 64)
	return string(name), int64(value), err == nil && (q.Restless == nil || !q.Restless(string(name)))
}

// Ping succeeds if the program answers at all.
func (q Queues) Ping() Ping {
	return Ping{Component: q.Component, Send: func(ctx context.Context) error {
		_, _, _ = q.Read(ctx)
		return ctx.Err()
	}}
}
