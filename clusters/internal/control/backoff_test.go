package control

import (
	"fmt"
	"testing"
	"time"
)

func TestARetryIsWaitedForOnlyIfItCouldGoAnotherWay(t *testing.T) {
	var b backoffs
	now := time.Now()
	for _, step := range []struct {
		name               string
		quota, deployments int
		activity           int64
		want               time.Duration
	}{
		{"a first failure", 1, 0, 1, 5 * time.Millisecond},
		{"another, with nothing changed", 2, 0, 1, 0},
		{"three more", 5, 0, 2, 20 * time.Millisecond},
		{"in a queue that an event wakes", 5, 9, 3, 0},
		{"very many", 500, 9, 4, 320 * time.Millisecond},
	} {
		now = now.Add(time.Hour)
		b.Read(fmt.Appendf(nil, "workqueue_retries_total{name=\"resourcequota_primary\"} %d\nworkqueue_retries_total{name=\"deployment\"} %d\n",
			step.quota, step.deployments))
		b.allowForRetries(step.activity, now)
		if got := max(b.due.Sub(now), 0); got != step.want {
			t.Errorf("%s: want %s, got %s", step.name, step.want, got)
		}
	}
}
