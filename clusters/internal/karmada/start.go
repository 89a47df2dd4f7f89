package karmada

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/apiserver"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/pki"
	"github.com/landfall/landfall/clusters/internal/process"
)

// frontProxy is the name under which the hub's API server passes requests to the aggregated one.
const frontProxy = "front-proxy"

// Start implements [control.Addon]. The controller manager and the scheduler come after the two
// servers, since they give up on an API that is not there.
func (k *addon) Start(ctx context.Context, all []*control.Cluster) error {
	k.hub = all[0]
	k.store = &store{journal: k.hub.Journal, decoded: map[journal.Resource]map[*journal.Entry]stored{}}
	config, err := k.run.Authority.RESTConfig("https://"+process.Loopback, "landfall", "system:masters")
	if err != nil {
		return err
	}
	if k.client, err = rest.HTTPClientFor(config); err != nil {
		return err
	}
	for _, cluster := range all[1:] {
		m, err := k.connect(cluster)
		if err != nil {
			return err
		}
		k.members = append(k.members, m)
	}
	if err := k.createNamespaces(ctx); err != nil {
		return err
	}
	starts, starting := errgroup.WithContext(ctx)
	for _, start := range []func(context.Context) error{k.startAggregated, k.startWebhook} {
		starts.Go(func() error { return start(starting) })
	}
	if err := starts.Wait(); err != nil {
		return err
	}
	if err := k.startScheduler(); err != nil {
		return err
	}
	if err := k.startController(ctx); err != nil {
		return err
	}
	k.serve()
	return nil
}

func (k *addon) writePair(name string, pair pki.Pair) (cert, key string, err error) {
	if cert, err = k.run.Group.WriteFile(name+".crt", pair.Cert); err != nil {
		return "", "", err
	}
	key, err = k.run.Group.WriteFile(name+".key", pair.Key)
	return cert, key, err
}

// gateArgs passes on the topology's gates. Failover does nothing without the further flags, which
// not every version has and a topology cannot set.
func (k *addon) gateArgs(program string) []string {
	gates := k.topology.Karmada.FeatureGates
	if len(gates) == 0 {
		return nil
	}
	options, _ := k.options() // checkGates has read them.
	const evict, rate = "--enable-no-execute-taint-eviction", "--resource-eviction-rate"
	if program == components.KarmadaWebhook && !options.has(evict) {
		// The webhook learnt of gates in the release that brought that flag.
		return nil
	}
	args := []string{control.GateFlag(gates)}
	switch {
	case !options.gates(gates)[failoverGate] || !options.has(evict):
	case program == components.KarmadaWebhook:
		args = append(args, "--allow-no-execute-taint-policy")
	case program == components.KarmadaControllerManager && options.has(rate):
		args = append(args, evict, rate+"=1000")
	case program == components.KarmadaControllerManager:
		args = append(args, evict)
	}
	return args
}

func (k *addon) startAggregated(ctx context.Context) error {
	p := k.newProgram(components.KarmadaAggregatedAPIServer)
	k.aggregated = p
	_, port, err := k.listen(p, "https", "/apis/"+clusterVersion)
	if err != nil {
		return err
	}
	serving, err := k.run.Authority.Server(p.name + "." + systemSpace + ".svc")
	if err != nil {
		return err
	}
	cert, key, err := k.writePair(p.name, serving)
	if err != nil {
		return err
	}
	err = k.start(p, nil, func(kubeconfig string) []string {
		return append(k.gateArgs(p.name),
			"--bind-address="+process.Loopback, "--secure-port="+strconv.Itoa(port), "--tls-cert-file="+cert, "--tls-private-key-file="+key,
			"--etcd-servers="+apiserver.EtcdURL(k.hub.Name()), "--etcd-count-metric-poll-period=0", "--etcd-db-metric-poll-interval=0", "--watch-cache=false",
			"--authentication-kubeconfig="+kubeconfig, "--authorization-kubeconfig="+kubeconfig, "--authentication-skip-lookup",
			"--client-ca-file="+k.run.Files.CA, "--requestheader-client-ca-file="+k.run.Files.CA, "--requestheader-allowed-names="+frontProxy,
			"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
			"--requestheader-extra-headers-prefix=X-Remote-Extra-")
	})
	if err != nil {
		return err
	}
	if err := p.awaitListening(ctx); err != nil {
		return err
	}
	if err := k.aggregate(ctx, port); err != nil {
		return err
	}
	return k.register(ctx)
}

// refuseAnonymous answers the aggregated server's question about a caller with no credentials.
// It has no flag to refuse them, and the hub, which takes none such, would allow anything.
func refuseAnonymous(w http.ResponseWriter, r *http.Request) bool {
	if review, ok := gateway.Peek(r).(*authorizationv1.SubjectAccessReview); ok && review.Spec.User != "system:anonymous" {
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"status":{"allowed":false,"denied":true}}`)
	return true
}

func (k *addon) startWebhook(ctx context.Context) error {
	p := k.newProgram(components.KarmadaWebhook)
	k.webhook = p
	address, port, err := k.listen(p, "https", "/readyz/")
	if err != nil {
		return err
	}
	err = k.start(p, nil, func(string) []string {
		return append(k.gateArgs(p.name),
			"--bind-address="+process.Loopback, "--secure-port="+strconv.Itoa(port), "--metrics-bind-address=0", "--health-probe-bind-address=0",
			"--cert-dir="+filepath.Dir(k.run.Files.Cert),
			"--tls-cert-file-name="+filepath.Base(k.run.Files.Cert), "--tls-private-key-file-name="+filepath.Base(k.run.Files.Key))
	})
	if err != nil {
		return err
	}
	if err := k.installWebhooks(ctx, address); err != nil {
		return err
	}
	if err := p.awaitListening(ctx); err != nil {
		return err
	}
	return k.proveWebhooks(ctx)
}

// workerArgs are common to the controller manager and the scheduler.
func (k *addon) workerArgs(p *program) ([]string, error) {
	address, _, err := k.listen(p, "http", "/metrics")
	return append(k.gateArgs(p.name), "--leader-elect=false", "--metrics-bind-address="+address, "--health-probe-bind-address=0"), err
}

func (k *addon) startScheduler() error {
	k.scheduler = k.newProgram(components.KarmadaScheduler)
	args, err := k.workerArgs(k.scheduler)
	if err != nil {
		return err
	}
	return k.start(k.scheduler, k.evidence.read, func(string) []string { return append(args, "--vmodule="+evidenceModules) })
}

// startController returns once the controller manager watches for templates.
func (k *addon) startController(ctx context.Context) error {
	if err := k.discovery.await(ctx, k.hub); err != nil {
		return err
	}
	p := k.newProgram(components.KarmadaControllerManager)
	k.controller = p
	for _, m := range k.members {
		if err := m.link.admit(p); err != nil {
			return err
		}
		m.reported = unreported
	}
	args, err := k.workerArgs(p)
	if err != nil {
		return err
	}
	err = k.start(p, k.failures.read, func(string) []string {
		return append(args,
			// These act on the wall clock, on metrics, or on callers that do not exist here.
			"--controllers=*,-federatedHorizontalPodAutoscaler,-cronFederatedHorizontalPodAutoscaler,-unifiedAuth,-agentcsrapproving",
			"--cluster-api-qps=100000", "--cluster-api-burst=100000",
			"--rate-limiter-base-delay=200us", "--rate-limiter-qps=100000", "--rate-limiter-bucket-size=100000",
			// Each member's link holds its health check, and so a worker, until there is news.
			"--cluster-status-update-frequency=1ms", fmt.Sprintf("--concurrent-cluster-syncs=%d", len(k.members)+1),
			"--cluster-failure-threshold=0s", "--cluster-success-threshold=0s")
	})
	if err != nil {
		return err
	}
	k.proven.policies, k.rested = nil, unreported
	return k.awaitWatch(ctx, journal.Deployments)
}

func (k *addon) awaitWatch(ctx context.Context, resource journal.Resource) error {
	return control.Await(ctx, k.run.Changed, func() *control.Wait {
		if k.controller.watches(resource) {
			return nil
		}
		return controllerOwes("discover %s", resource)
	})
}

func (k *addon) stopController() {
	k.controller.process.Stop()
	k.controller.process = nil
	k.hub.Gateway.Dismiss(k.controller.name)
	for _, m := range k.members {
		m.link.dismiss()
	}
}
