package main

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

func TestWatchGivesAVerdictOnEachSave(t *testing.T) {
	d := newDesk(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	out, code := gbytes.NewBuffer(), make(chan int, 1)
	go func() { code <- (&app{stdout: out, stderr: out}).run(ctx, []string{"test", "--watch"}) }()
	await := func(pattern string) {
		t.Helper()
		d.Eventually(out, 3*time.Minute).Should(gbytes.Say(`(?s)` + pattern + `.*watching for changes`))
	}
	await("1 passed")
	d.edit("web.yaml", "disk: ssd", "disk: [")
	await("not valid YAML")
	d.edit("web.yaml", "disk: [", "disk: hdd")
	await("1 failed")
	stop()
	d.Expect(<-code).To(Equal(1))
}
