package kyverno

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/process"
)

// unlimited lifts a limit on reports, past which Kyverno would silently write none.
const unlimited = "1000000000"

// deployments names each program's Deployment in the manifest, which is its service account too.
var deployments = map[string]string{
	components.KyvernoProgram:              "kyverno-admission-controller",
	components.KyvernoReportsController:    "kyverno-reports-controller",
	components.KyvernoBackgroundController: "kyverno-background-controller",
}

// sharedFlags follow upstream's own, and so win over them.
var sharedFlags = []string{
	// Upstream's default is to store exceptions and ignore them.
	"--enablePolicyException=true", "--exceptionNamespace=*",
	// A cluster that has run for a while knows its CRDs, and has the latest of each ConfigMap.
	"--crdWatcher=true", "--enableConfigMapCaching=false",
	"--clientRateLimitQPS=-1", "--eventsRateLimitQPS=-1", "--leaderElectionRetryPeriod=24h", "--resyncPeriod=24h",
	// With no exporter there is no listener for metrics. Credential helpers would ask cloud providers.
	"--disableMetrics=true", "--otelConfig=none", "--metricsHost=" + process.Loopback, "--registryCredentialHelpers=",
	"--profile=true", "--profileAddress=" + process.Loopback, "--v=0", "--disableLogColor=true",
}

// program is one of Kyverno's controllers, running.
type program struct {
	name     string
	process  *process.Process
	watches  *watches
	profiler *http.Client
	dumpURL  string
	// rested is the traffic at which it was last seen with nothing to do.
	rested int64
	// schemas is the latest index of OpenAPI schemas that it was sent.
	schemas atomic.Pointer[schemaIndex]
}

// launch starts a controller, and returns once it leads and has nothing to do.
func (k *instance) launch(ctx context.Context, name string, flags ...string) (p *program, err error) {
	c, account := k.cluster, deployments[name]
	if !slices.Contains(k.fetched, name) {
		// A build takes minutes, and is no part of a step's time.
		if k.install, err = c.Run.Store.Get(c.Run.Group.Alive(), components.Kyverno, k.settings().Version, name); err != nil {
			return nil, err
		}
		k.fetched = append(k.fetched, name)
	}
	port, err := c.Run.Group.Port()
	if err != nil {
		return nil, err
	}
	p = &program{
		name: c.Plan.Label(name), watches: &watches{journal: c.Journal, changed: c.Run.Changed, open: sets.New[*watch]()},
		profiler: &http.Client{Transport: &http.Transport{DisableCompression: true}},
		dumpURL:  fmt.Sprintf("http://%s:%d/debug/pprof/goroutine?debug=2", process.Loopback, port),
	}
	config, err := c.Gateway.Admit(gateway.Client{
		Name: p.name,
		Identity: func(*http.Request) (string, []string) {
			return "system:serviceaccount:" + namespace + ":" + account, nil
		},
		Wrap: func(next http.Handler) http.Handler { return p.watches.follow(k.screen(p, next)) },
	})
	if err != nil {
		return nil, err
	}
	kubeconfig, err := c.Run.WriteKubeconfig(p.name, config)
	if err != nil {
		return nil, err
	}
	container, ok := k.release.containers[account]
	if !ok {
		return nil, &clusters.SpecError{Message: fmt.Sprintf("Kyverno %s has no %s", k.install.Version, account)}
	}
	var env []string
	for _, variable := range container.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	p.process, err = c.Run.Group.Start(process.Command{
		Name: p.name, Program: k.install.Program(name), Read: worthKeeping(),
		Args: slices.Concat(container.Args, sharedFlags, flags, []string{"--kubeconfig=" + kubeconfig, fmt.Sprintf("--profilePort=%d", port)}),
		// Over HTTP/1 a flushed event is in the kernel, and no longer in a queue of the gateway's.
		Env: append(env, "KYVERNO_NAMESPACE="+namespace, "KYVERNO_POD_NAME="+account, "TUF_ROOT="+c.Run.Group.Path("sigstore"), "DISABLE_HTTP2=true"),
	})
	if err != nil {
		return nil, err
	}
	k.mu.Lock()
	k.programs[name] = p
	k.mu.Unlock()
	return p, k.awaitStart(ctx, p)
}

// worthKeeping drops the list of flags that would push a refused one out of the log's tail.
func worthKeeping() func([]byte) bool {
	var usage bool
	return func(line []byte) bool {
		usage = usage || bytes.HasPrefix(line, []byte("Usage of "))
		return !usage
	}
}

func (k *instance) awaitStart(ctx context.Context, p *program) error {
	if err := control.Await(ctx, k.cluster.Run.Changed, func() *control.Wait {
		if p.watches.leads.Load() {
			return nil
		}
		return &control.Wait{Component: p.name, Reason: "has yet to start"}
	}); err != nil {
		return err
	}
	return k.rest(ctx, p)
}

func (k *instance) stop(name string) {
	k.mu.Lock()
	p := k.programs[name]
	delete(k.programs, name)
	k.mu.Unlock()
	if p != nil {
		p.process.Stop()
		p.profiler.CloseIdleConnections()
		k.cluster.Gateway.Dismiss(p.name)
	}
}

// stacks stops the program for a moment, and returns the state and stack of every goroutine.
func (p *program) stacks(ctx context.Context) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.dumpURL, nil)
	if err != nil {
		return nil, err
	}
	response, err := p.profiler.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return io.ReadAll(response.Body)
}
