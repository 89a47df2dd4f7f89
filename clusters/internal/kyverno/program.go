package kyverno

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"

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
	"--profile=true", "--profileAddress=" + process.Loopback, "--profilePort=" + control.Port,
	"--kubeconfig=" + control.Kubeconfig, "--v=0", "--disableLogColor=true",
}

// idle has what Kyverno's goroutines add to those of any Go program.
var idle = control.Goroutines{
	Midway:   []string{"utils/controller.reconcile(", ").syncUpdateRequest(", ").syncPolicy("},
	Standing: []string{"report/aggregate.NewController.func", "controllers/certmanager."},
}

// launch starts a controller, and returns once it leads and has nothing to do.
func (k *instance) launch(ctx context.Context, name string, flags ...string) (p *control.Program, err error) {
	c, account := k.cluster, deployments[name]
	if !slices.Contains(k.fetched, name) {
		// A build takes minutes, and is no part of a step's time.
		if k.install, err = c.Run.Store.Get(c.Run.Group.Alive(), components.Kyverno, k.settings().Version, name); err != nil {
			return nil, err
		}
		k.fetched = append(k.fetched, name)
	}
	container, ok := k.release.containers[account]
	if !ok {
		return nil, &clusters.SpecError{Message: fmt.Sprintf("Kyverno %s has no %s", k.install.Version, account)}
	}
	var env []string
	for _, variable := range container.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	return c.Launch(ctx, control.Description{
		Command: process.Command{
			Name: c.Plan.Label(name), Program: k.install.Program(name), Read: worthKeeping(),
			Args: slices.Concat(container.Args, sharedFlags, flags),
			// Over HTTP/1 a flushed event is in the kernel, and no longer in a queue of the gateway's.
			Env: append(env, "KYVERNO_NAMESPACE="+namespace, "KYVERNO_POD_NAME="+account,
				"TUF_ROOT="+c.Run.Group.Path("sigstore"), "DISABLE_HTTP2=true"),
		},
		Client: gateway.Client{
			Identity: gateway.As("system:serviceaccount:" + namespace + ":" + account),
			Wrap:     func(next http.Handler) http.Handler { return k.screen(name, next) },
			// A background scan or a generate rule would find the private objects.
			AllWatches: true, StopsWatches: true, NoPrivate: true,
		},
		Leads: true, Status: control.GoroutinesURL, Idle: idle,
	})
}

// worthKeeping drops the list of flags that would push a refused one out of the log's tail.
func worthKeeping() func([]byte) bool {
	var usage bool
	return func(line []byte) bool {
		usage = usage || bytes.HasPrefix(line, []byte("Usage of "))
		return !usage
	}
}
