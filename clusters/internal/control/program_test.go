package control

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/journal/journaltest"
	"github.com/landfall/landfall/clusters/internal/process"
)

// standIn is a cluster whose API server is the handler.
func standIn(t *testing.T, api http.HandlerFunc) *Cluster {
	t.Helper()
	g := gomega.NewWithT(t)
	run, err := NewRun(nil, components.Install{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { _ = run.Group.Close() })
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	c := &Cluster{Run: run, Journal: journaltest.Open(t, run.Changed), admin: &rest.Config{Host: server.URL}}
	c.Gateway, err = gateway.Start(run.Authority, c.admin, c.Journal, run.Changed)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { _ = c.Gateway.Close() })
	c.Gateway.Open()
	return c
}

// statusIs takes a status as it comes: empty is idle.
type statusIs struct{}

func (statusIs) Read(status []byte) (int64, string) { return 0, string(status) }

// sleeper is a program that only sleeps. The test answers for it, and makes its requests.
func sleeper(t *testing.T, c *Cluster, status func() string) *Program {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, status()) }))
	t.Cleanup(server.Close)
	p, err := c.Start(Description{
		Command: process.Command{Name: "sleeper", Program: "/bin/sleep", Args: []string{"600"}}, Status: server.URL, Idle: statusIs{},
	})
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return p
}

func request(c *Cluster) {
	c.Gateway.ServeAs("sleeper", httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/api/v1/pods", nil))
}

func TestRestAsksAgainAfterAnythingThatCouldStartWork(t *testing.T) {
	g, c := gomega.NewWithT(t), standIn(t, func(http.ResponseWriter, *http.Request) {})
	var asked atomic.Int64
	p := sleeper(t, c, func() string {
		switch asked.Add(1) {
		case 1:
			return "is busy"
		case 2:
			// It is sent an answer between its saying that it is idle and that being read.
			request(c)
		}
		return ""
	})
	for _, step := range []struct {
		before func()
		asked  int
	}{{func() {}, 3}, {func() {}, 3}, {p.Doubt, 4}, {func() { request(c) }, 5}} {
		step.before()
		g.Expect(Rest(t.Context(), p)).To(gomega.Succeed())
		g.Expect(asked.Load()).To(gomega.BeEquivalentTo(step.asked))
	}
}

func TestRestWaitsForARequestInFlight(t *testing.T) {
	arrived, answer := make(chan struct{}), make(chan struct{})
	defer close(answer)
	g, c := gomega.NewWithT(t), standIn(t, func(http.ResponseWriter, *http.Request) { close(arrived); <-answer })
	p := sleeper(t, c, func() string { return "" })
	go request(c)
	<-arrived
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	g.Expect(Rest(ctx, p)).To(gomega.MatchError("sleeper is waiting for the API server"))
}

func TestRestNamesAProgramThatIsNeverIdle(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := standIn(t, nil)
	err := Rest(ctx, sleeper(t, c, func() string { cancel(); return "is busy" }))
	gomega.NewWithT(t).Expect(err).To(gomega.MatchError("sleeper is still at work"))
}

func TestADescriptionsVariablesAreFilledIn(t *testing.T) {
	g, c, said := gomega.NewWithT(t), standIn(t, nil), make(chan string, 1)
	d := Description{Status: "http://" + Address, Command: process.Command{
		Name: "echo", Program: "/bin/sh", Args: []string{"-c", `echo "$@"; exec /bin/sleep 600`, "-", Kubeconfig, Port, WebhookPort},
		Read: func(line []byte) bool { said <- string(line); return true },
	}}
	p, err := c.Start(d)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	var kubeconfig string
	var port, webhookPort int
	g.Expect(fmt.Sscan(<-said, &kubeconfig, &port, &webhookPort)).To(gomega.Equal(3))
	g.Expect(os.ReadFile(kubeconfig)).To(gomega.ContainSubstring("server: https://127.0.0.1:"))
	g.Expect(p.Status).To(gomega.Equal(fmt.Sprint("http://127.0.0.1:", port)))
	g.Expect(webhookPort).NotTo(gomega.Equal(port))
	g.Expect(d.Args).To(gomega.ContainElement(Port), "a description can be started again")
	g.Expect(c.Program("echo")).To(gomega.BeIdenticalTo(p))
	p.Stop()
	g.Expect(c.Program("echo")).To(gomega.BeNil())
	g.Expect(c.Run.Group.Alive().Err()).To(gomega.Succeed())
}

func TestManifestsWebhooksAreRedirected(t *testing.T) {
	g, created := gomega.NewWithT(t), make(chan string, 2)
	c := standIn(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		created <- r.URL.Path + " " + string(body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	})
	g.Expect(c.create(t.Context(), Documents([]byte(`# only a comment
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
webhooks:
- clientConfig: {service: {name: gatekeeper, path: /admit}}
- clientConfig: {url: "https://operator.svc/validate"}
`)), "https://127.0.0.1:1")).To(gomega.Succeed())
	g.Expect(<-created).To(gomega.MatchRegexp(`/validatingwebhookconfigurations .*"https://127.0.0.1:1/admit".*"https://127.0.0.1:1/validate"`))
	g.Expect(created).To(gomega.BeEmpty())
}

func TestACanaryStaysUntilItsSignShows(t *testing.T) {
	g, c := gomega.NewWithT(t), standIn(t, nil)
	key, probes := journal.Pods.Key(private, private), 0
	stored := func() bool { return c.Journal.Sync(t.Context()) == nil && c.Journal.Entry(key) != nil }
	canary := Canary{Wait: *YetTo("it", "look"), Store: []journal.Write{{Key: key, Value: []byte("{}")}}, Remove: []journal.Write{{Key: key}}}
	canary.Probe = func() bool {
		g.Expect(stored()).To(gomega.BeTrue())
		probes++
		return probes == 3
	}
	g.Expect(c.Prove(t.Context(), canary)).To(gomega.Succeed())
	g.Expect(probes).To(gomega.Equal(3))
	g.Expect(stored()).To(gomega.BeFalse())

	ctx, cancel := context.WithCancel(t.Context())
	canary.Heard = func() bool { cancel(); return false }
	g.Expect(c.Prove(ctx, canary)).To(gomega.MatchError("it has yet to look"))
}

func TestAChangeDuringAProofIsProvedAgain(t *testing.T) {
	g, c := gomega.NewWithT(t), standIn(t, nil)
	c.checker.Journal = c.Journal
	edit := func(name string) {
		journaltest.Store(t, c.Journal, "limitranges", &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	var nonces []int
	c.barriers = []*Barrier{{Resources: []journal.Resource{"limitranges"}, Prove: func(_ context.Context, nonce int) error {
		switch nonces = append(nonces, nonce); nonce {
		case 1:
			return errors.New("no proof")
		case 2:
			edit("during")
		}
		return nil
	}}}
	edit("before")
	g.Expect(c.Enforce(t.Context())).To(gomega.MatchError("no proof"))
	for range 3 {
		g.Expect(c.Enforce(t.Context())).To(gomega.Succeed())
	}
	g.Expect(nonces).To(gomega.Equal([]int{1, 2, 3}))
}

func TestGoroutines(t *testing.T) {
	const dumper = "goroutine 9 [running]:\nruntime/pprof.writeGoroutineStacks({0x1})\n\n"
	idle := Goroutines{Midway: []string{"main.sync("}, Standing: []string{"main.tick("}}
	for dump, want := range map[string]bool{
		dumper + "goroutine 1 [sync.Cond.Wait, 3 minutes]:\nk8s.io/client-go/util/workqueue.(*Typed[...]).Get(0x1)": false,
		dumper + "goroutine 1 [select]:\nmain.loop()\ncreated by k8s.io/client-go/rest.(*Request).Watch":            false,
		dumper + "goroutine 1 [sleep]:\nmain.tick()":                                                                false,
		dumper + "goroutine 1 [runnable]:\nk8s.io/client-go/util/workqueue.(*Typed[...]).Get(0x1)":                  true,
		dumper + "goroutine 1 [sleep]:\ntime.Sleep(0x1)":                                                            true,
		dumper + "goroutine 1 [some new state]:\nmain.loop()":                                                       true,
		dumper + "goroutine 1 [select]:\nk8s.io/client-go/rest.(*Request).Do(0x1)":                                  true,
		dumper + "goroutine 1 [select]:\nmain.sync(0x1)":                                                            true,
		"404 page not found": true,
	} {
		if _, busy := idle.Read([]byte(dump)); (busy != "") != want {
			t.Errorf("busy is %q for:\n%s", busy, dump)
		}
	}
}
