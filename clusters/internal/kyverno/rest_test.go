package kyverno

import (
	"net/http/httptest"
	"testing"

	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/signal"
)

func TestWorking(t *testing.T) {
	const dumper = "goroutine 9 [running]:\nruntime/pprof.writeGoroutineStacks({0x1})\n\n"
	for dump, want := range map[string]bool{
		dumper + "goroutine 1 [sync.Cond.Wait, 3 minutes]:\nk8s.io/client-go/util/workqueue.(*Typed[...]).Get(0x1)": false,
		dumper + "goroutine 1 [select]:\nmain.loop()\ncreated by k8s.io/client-go/rest.(*Request).Watch":            false,
		dumper + "goroutine 1 [runnable]:\nk8s.io/client-go/util/workqueue.(*Typed[...]).Get(0x1)":                  true,
		dumper + "goroutine 1 [sleep]:\ntime.Sleep(0x1)":                                                            true,
		dumper + "goroutine 1 [some new state]:\nmain.loop()":                                                       true,
		dumper + "goroutine 1 [select]:\nk8s.io/client-go/rest.(*Request).Do(0x1)":                                  true,
		"404 page not found": true,
	} {
		if got := working([]byte(dump)); got != want {
			t.Errorf("working is %t for:\n%s", got, dump)
		}
	}
}

func TestWatchPassesWholeEventsAndHidesPrivateOnes(t *testing.T) {
	const (
		public  = `{"type":"ADDED","object":{"metadata":{"name":"a","resourceVersion":"7"},"data":{"a":"` + journal.Private + `"}}}` + "\n"
		private = `{"type":"DELETED","object":{"metadata":{"name":"a","namespace":"` + journal.Private + `","resourceVersion":"7"}}}` + "\n"
	)
	sent := httptest.NewRecorder()
	w := &watch{ResponseWriter: sent, all: &watches{changed: &signal.Signal{}}}
	for _, b := range []byte(public + private + public[:20]) {
		if _, err := w.Write([]byte{b}); err != nil {
			t.Fatal(err)
		}
	}
	if want := (journal.Mark{Revision: 7, Count: 2}); sent.Body.String() != public || w.delivered != want {
		t.Errorf("sent %q up to %v, want %q up to %v", sent.Body, w.delivered, public, want)
	}
}
