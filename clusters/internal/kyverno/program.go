package kyverno

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"regexp"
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
	// A cluster that has run for a while knows its CRDs, and has the latest of each ConfigMap.
	"--crdWatcher=true", "--enableConfigMapCaching=false",
	"--clientRateLimitQPS=-1", "--eventsRateLimitQPS=-1", "--leaderElectionRetryPeriod=24h", "--resyncPeriod=24h",
	// With no exporter there is no listener for metrics. Credential helpers would ask cloud providers.
	"--disableMetrics=true", "--otelConfig=none", "--metricsHost=" + process.Loopback, "--registryCredentialHelpers=",
	"--profile=true", "--profileAddress=" + process.Loopback, "--profilePort=" + control.Port,
	"--kubeconfig=" + control.Kubeconfig, "--v=0", "--disableLogColor=true",
}

// reserved are the flags that say where Kyverno listens or connects, or on which settling and reports depend.
var reserved = regexp.MustCompile(`^(kubeconfig|serverIP|servicePort|webhookServer\w+|\w+SecretName|profile\w*|metrics(Host|Port)|disableMetrics|` +
	`otel\w+|\w*[tT]racing\w*|controllerRuntimeMetricsAddress|leaderElectionRetryPeriod|resyncPeriod|crdWatcher|enableConfigMapCaching|` +
	`aggregateReports|registryCredentialHelpers|enableTuf|tuf\w+)$`)

func (k *instance) flags() control.Flags {
	return control.Flags{Path: "kyverno.flags", Values: k.settings().Flags, Reserved: reserved}
}

// idle has what Kyverno's goroutines add to those of any Go program.
var idle = control.Goroutines{
	Midway:   []string{"utils/controller.reconcile(", ").syncUpdateRequest(", ").syncPolicy("},
	Standing: []string{"report/aggregate.NewController.func", "controllers/certmanager."},
}

// reliesOn has the frames of each program that tell work from rest, as a binary ends their names,
// and the wording in which the engine finds who denied a request.
var reliesOn = map[string][]string{
	components.KyvernoProgram: {
		"utils/controller.reconcile\x00", ").reconcileHandler\x00", "controllers/certmanager.",
		"resource %s was blocked due to the following policies", "mutation policy %s error: %v", "failed to apply policy %s rules %v",
		"Policy %s failed: %s", "Policy %s error: %s", "Policy %s: %s", "Resource: %s/%s, Kind: %s, Errors: %v",
	},
	components.KyvernoReportsController:    {"utils/controller.reconcile\x00", "report/aggregate.NewController.func", lastScan},
	components.KyvernoBackgroundController: {").syncUpdateRequest\x00", ").syncPolicy\x00"},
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
	d := control.Description{
		Command: process.Command{
			Name: c.Plan.Label(name), Program: k.install.Program(name), Read: worthKeeping(),
			Args: slices.Concat(container.Args, sharedFlags, flags),
			// Over HTTP/1 a flushed event is in the kernel, and no longer in a queue of the gateway's.
			Env: append(env, "KYVERNO_NAMESPACE="+namespace, "KYVERNO_POD_NAME="+account,
				"TUF_ROOT="+c.Run.Group.Path("sigstore"), "DISABLE_HTTP2=true"),
		},
		Client: gateway.Client{
			Identity: gateway.As(accountPrefix + account),
			Wrap:     func(next http.Handler) http.Handler { return k.screen(name, next) },
			// A background scan or a generate rule would find the private objects.
			AllWatches: true, StopsWatches: true, NoPrivate: true,
		},
		Leads: true, Status: control.GoroutinesURL, Idle: idle,
		ReliesOn: append([]string{"client-go/rest.(*Request).", "WaitForCacheSync"}, reliesOn[name]...),
	}
	if err := k.flags().Add(&d.Command, k.install, name); err != nil {
		return nil, err
	}
	return c.Launch(ctx, d)
}

// worthKeeping drops the list of flags that would push a refused one out of the log's tail.
func worthKeeping() func([]byte) bool {
	var usage bool
	return func(line []byte) bool {
		usage = usage || bytes.HasPrefix(line, []byte("Usage of "))
		return !usage
	}
}
