package karmada

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/process"
	"github.com/landfall/landfall/clusters/internal/signal"
)

// program is one of Karmada's four, and what the gateways have seen of it.
type program struct {
	name    string
	changed *signal.Signal
	process *process.Process
	// status is where it serves its metrics, or for a server its health.
	status string
	client *http.Client
	// idleAt is what it had been told when its queues were last seen idle, with that much done.
	idleAt string
	done   int64

	mu sync.Mutex
	// unanswered counts its watches that the API server has yet to accept.
	unanswered int
	watched    map[journal.Resource]bool
	// heard is the latest private object that it tried to write.
	heard string
}

func (k *addon) newProgram(name string) *program {
	return &program{name: name, changed: k.run.Changed, watched: map[journal.Resource]bool{}}
}

func (p *program) running() bool { return p.process != nil }

// start runs the program behind the hub's gateway. Its arguments can name its kubeconfig.
func (k *addon) start(p *program, read func([]byte) bool, args func(kubeconfig string) []string) error {
	config, err := k.hub.Gateway.Admit(gateway.Client{
		Name: p.name, AllWatches: true, Wrap: p.onHub,
		Identity: func(*http.Request) (string, []string) { return "system:karmada:" + p.name, nil },
	})
	if err != nil {
		return err
	}
	kubeconfig, err := k.run.WriteKubeconfig(p.name, config)
	if err != nil {
		return err
	}
	p.process, err = k.run.Group.Start(process.Command{
		Name: p.name, Program: k.install.Program(p.name),
		Args: append(args(kubeconfig), "--kubeconfig="+kubeconfig, "--kube-api-qps=100000", "--kube-api-burst=100000"),
		Read: func(line []byte) bool {
			if read != nil && read(line) {
				p.changed.Fire()
			}
			return !bytes.HasPrefix(line, []byte("I")) && !bytes.Contains(line, []byte(journal.Private))
		},
	})
	return err
}

// listen reserves a port, and returns its address. The program will answer at the path.
func (k *addon) listen(p *program, scheme, path string) (string, int, error) {
	port, err := k.run.Group.Port()
	address := fmt.Sprintf("%s:%d", process.Loopback, port)
	p.status, p.client = scheme+"://"+address+path, k.client
	return address, port, err
}

func (p *program) onHub(next http.Handler) http.Handler {
	next = p.following(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gateway.Parse(r)
		switch {
		case request.Resource.Resource == "subjectaccessreviews" && refuseAnonymous(w, r):
			return
		case r.Method != http.MethodGet && strings.Contains(request.Name, journal.Private):
			// No webhook or policy of the user's gets between a canary and its answer.
			p.update(func() { p.heard = request.Name })
			gateway.Succeed(w)
			return
		case request.Watch:
			p.update(func() { p.watched[journal.ResourceOf(request.Resource)] = true })
		}
		next.ServeHTTP(w, r)
	})
}

// following counts a watch as work until it is accepted. From then on the gateway follows it.
func (p *program) following(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gateway.Parse(r).Watch {
			p.update(func() { p.unanswered++ })
			answered := sync.OnceFunc(func() { p.update(func() { p.unanswered-- }) })
			defer answered()
			w = hooked{ResponseWriter: w, before: answered}
		}
		next.ServeHTTP(w, r)
	})
}

// hooked calls a function before each part of a response is written.
type hooked struct {
	http.ResponseWriter
	before func()
}

func (h hooked) WriteHeader(code int) {
	h.before()
	h.ResponseWriter.WriteHeader(code)
}

func (h hooked) Write(chunk []byte) (int, error) {
	h.before()
	return h.ResponseWriter.Write(chunk)
}

// Unwrap lets the proxy flush.
func (h hooked) Unwrap() http.ResponseWriter { return h.ResponseWriter }

func (p *program) update(change func()) {
	p.mu.Lock()
	change()
	p.mu.Unlock()
	p.changed.Fire()
}

func (p *program) opening() *control.Wait {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unanswered > 0 {
		return &control.Wait{Component: p.name, Reason: "is waiting for a watch to open"}
	}
	return nil
}

func (p *program) watches(resource journal.Resource) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.watched[resource]
}

func (p *program) hasHeard(name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.heard == name
}

// awaitSleep closes the gap between an event that was delivered and the queue that shows it.
func (p *program) awaitSleep(ctx context.Context) error {
	for began := time.Now(); !p.process.Asleep(); {
		if ctx.Err() != nil {
			return &control.TimeoutError{Wait: control.Wait{Component: p.name, Reason: "is still at work"}, Cause: context.Cause(ctx)}
		}
		// Looking takes CPU time from the very program that is awaited.
		control.Pause(ctx, nil, min(time.Millisecond+time.Since(began)/8, 20*time.Millisecond))
	}
	return nil
}

// work reads the queues, unless they were idle and no cluster has told the program anything since.
func (p *program) work(ctx context.Context, heard []*control.Cluster) (int64, *control.Wait, error) {
	if err := p.awaitSleep(ctx); err != nil {
		return 0, nil, err
	}
	var told string
	for _, cluster := range heard {
		told += fmt.Sprint(cluster.Journal.Revision(), cluster.Gateway.Status())
	}
	if runtime.GOOS == "linux" && told == p.idleAt {
		return p.done, nil, nil
	}
	queues := control.Queues{Restless: func(queue string) bool { return queue == "cluster-status-controller" }}
	done, busy := queues.Read(p.ask(ctx))
	if busy != "" {
		p.idleAt = ""
		return 0, &control.Wait{Component: p.name, Reason: busy}, nil
	}
	p.idleAt, p.done = told, done
	return done, nil, nil
}

// ask returns nil unless the program answers.
func (p *program) ask(ctx context.Context) []byte {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, p.status, nil)
	response, err := p.client.Do(request)
	if err != nil {
		return nil
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return nil
	}
	return body
}

// awaitListening returns once a server answers at all.
func (p *program) awaitListening(ctx context.Context) error {
	return control.Poll(ctx, *owes(p.name, "start"), func() (bool, error) { return p.ask(ctx) != nil, nil })
}
