package karmada

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/apiserver"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/process"
)

// frontProxy is the name under which the control plane's API server passes requests to the aggregated one.
const frontProxy = "front-proxy"

// statusController has a queue that never rests.
const statusController = "cluster-status-controller"

// reservedFlags say where Karmada listens or connects, or on which settling and its evidence depend.
var reservedFlags = regexp.MustCompile(`^(.*kubeconfig|master|.*-(address|port|file|file-name|dir)|etcd-.*|auth.*|requestheader-.*|leader-elect.*|` +
	`feature-gates|v|vmodule|log.*|watch-cache|cluster-name|cluster-status-update-frequency|cluster-(failure|success)-threshold|` +
	`concurrent-cluster-syncs|enable-scheduler-estimator|scheduler-estimator-.*|insecure-.*|scheduler-name|enable-pprof)$`)

func (k *addon) flags() control.Flags {
	return control.Flags{Path: "karmada.flags", Values: k.topology.Karmada.Flags, Reserved: reservedFlags}
}

// describe has what Karmada's programs have in common. If read reports true of a line of the log,
// someone may be waiting for it.
func (k *addon) describe(name string, read func([]byte) bool, args ...string) (control.Description, error) {
	d := control.Description{
		ReliesOn: reliesOn[name],
		Command: process.Command{
			Name: name, Program: k.install.Program(name),
			Args: slices.Concat(k.gateArgs(name), args,
				[]string{"--kubeconfig=" + control.Kubeconfig, "--kube-api-qps=100000", "--kube-api-burst=100000"}),
			Read: func(line []byte) bool {
				if read != nil && read(line) {
					k.run.Changed.Fire()
				}
				return !bytes.HasPrefix(line, []byte("I")) && !bytes.Contains(line, []byte(journal.Private))
			},
		},
		// An installation gives each a certificate in this group.
		Client: gateway.Client{Identity: gateway.As("system:karmada:"+name, "system:masters"), AllWatches: true, Wrap: k.intercept},
	}
	err := k.flags().Add(&d.Command, k.install, name)
	return d, err
}

func (k *addon) intercept(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gateway.Parse(r)
		if request.Watch {
			k.store.versions.Store(journal.ResourceOf(request.Resource), path.Join(request.Resource.Group, request.Version))
		}
		switch {
		case request.Resource.Resource == "subjectaccessreviews" && refuseAnonymous(w, r):
		case r.Method != http.MethodGet && strings.Contains(request.Name, journal.Private):
			// No webhook or policy of the user's gets between a canary and its answer.
			k.heard.Store(request.Name)
			gateway.Succeed(w)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// refuseAnonymous answers the aggregated server's question about a caller with no credentials.
// It has no flag to refuse them, and the control plane, which takes none such, would let it read the APIs' list.
func refuseAnonymous(w http.ResponseWriter, r *http.Request) bool {
	if review, ok := gateway.Peek(r).(*authorizationv1.SubjectAccessReview); ok && review.Spec.User != "system:anonymous" {
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"status":{"allowed":false,"denied":true}}`)
	return true
}

// aggregation has the control plane serve Clusters from the aggregated server.
const aggregation = `
apiVersion: v1
kind: Service
metadata: {name: ` + components.KarmadaAggregatedAPIServer + `, namespace: ` + systemNamespace + `}
spec: {type: ExternalName, externalName: ` + process.Loopback + `}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.cluster.karmada.io}
spec:
  group: cluster.karmada.io
  version: v1alpha1
  groupPriorityMinimum: 2000
  versionPriority: 10
  caBundle: ` + control.CABundle + `
  service: {name: ` + components.KarmadaAggregatedAPIServer + `, namespace: ` + systemNamespace + `, port: ` + control.Port + `}`

func (k *addon) startAggregated(ctx context.Context) error {
	const name = components.KarmadaAggregatedAPIServer
	serving, err := k.run.Authority.Server(name + "." + systemNamespace + ".svc")
	if err != nil {
		return err
	}
	cert, key, err := k.writePair(name, serving)
	if err != nil {
		return err
	}
	d, err := k.describe(name, nil,
		"--bind-address="+process.Loopback, "--secure-port="+control.Port, "--tls-cert-file="+cert, "--tls-private-key-file="+key,
		"--etcd-servers="+apiserver.EtcdURL(k.controlPlane.Name()), "--etcd-count-metric-poll-period=0", "--etcd-db-metric-poll-interval=0",
		"--watch-cache=false", "--authentication-skip-lookup", "--client-ca-file="+k.run.Files.CA,
		"--authentication-kubeconfig="+control.Kubeconfig, "--authorization-kubeconfig="+control.Kubeconfig,
		"--requestheader-client-ca-file="+k.run.Files.CA, "--requestheader-allowed-names="+frontProxy,
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-")
	if err != nil {
		return err
	}
	d.Status, d.Manifests = "https://"+control.Address+"/apis/"+clusterVersion, control.Documents([]byte(aggregation))
	if _, err := k.controlPlane.Launch(ctx, d); err != nil {
		return err
	}
	err = control.Poll(ctx, k.controlPlane.ServerWait("APIServices"), func() (bool, error) {
		return k.request("GET", clustersPath).Do(ctx).Error() == nil, nil
	})
	if err != nil {
		return err
	}
	return k.register(ctx)
}

func (k *addon) startWebhook(ctx context.Context) error {
	configurations, err := fs.ReadFile(k.install.Assets(), "artifacts/deploy/webhook-configuration.yaml")
	if err != nil {
		return err
	}
	d, err := k.describe(components.KarmadaWebhook, nil,
		"--bind-address="+process.Loopback, "--secure-port="+control.Port, "--metrics-bind-address=0", "--health-probe-bind-address=0",
		"--cert-dir="+filepath.Dir(k.run.Files.Cert),
		"--tls-cert-file-name="+filepath.Base(k.run.Files.Cert), "--tls-private-key-file-name="+filepath.Base(k.run.Files.Key))
	if err != nil {
		return err
	}
	d.Webhook, d.Status = "https://"+control.Address, "https://"+control.Address+"/readyz/"
	d.Manifests = control.Documents(bytes.ReplaceAll(configurations, []byte("{{caBundle}}"), []byte(control.CABundle)))
	_, err = k.controlPlane.Launch(ctx, d)
	return err
}

// describeWorker adds what the controller manager and the scheduler have in common.
func (k *addon) describeWorker(name string, read func([]byte) bool, args ...string) (control.Description, error) {
	args = append(args, "--leader-elect=false", "--metrics-bind-address="+control.Address, "--health-probe-bind-address=0")
	d, err := k.describe(name, read, args...)
	d.Status = "http://" + control.Address + "/metrics"
	d.Idle = control.Queues{Restless: func(queue string) bool { return queue == statusController }}
	return d, err
}

// startScheduler returns once it has reached every estimator, since it would decide without them.
func (k *addon) startScheduler(ctx context.Context) error {
	args, err := k.estimatorArgs()
	if err != nil {
		return err
	}
	var reached atomic.Int64
	read := func(line []byte) bool {
		return bytes.HasSuffix(line, []byte(connected)) && reached.Add(1) > 0 || k.evidence.read(line)
	}
	d, err := k.describeWorker(components.KarmadaScheduler, read, append(args, "--vmodule="+evidenceModules)...)
	if err != nil {
		return err
	}
	d.Client.Wrap = k.holdDecisions
	if k.scheduler, err = k.controlPlane.Start(d); err != nil {
		return err
	}
	return k.controlPlane.Until(ctx, control.YetTo(d.Name, "reach the estimators"), func() bool { return int(reached.Load()) >= len(k.estimators()) })
}

// startController returns once the controller manager watches for templates.
func (k *addon) startController(ctx context.Context) (err error) {
	if err := k.discovery.await(ctx, k.controlPlane); err != nil {
		return err
	}
	d, err := k.describeWorker(components.KarmadaControllerManager, k.failures.read,
		// These act on the wall clock, on metrics, or on callers that do not exist here.
		"--controllers=*,-federatedHorizontalPodAutoscaler,-cronFederatedHorizontalPodAutoscaler,-unifiedAuth,-agentcsrapproving",
		"--cluster-api-qps=100000", "--cluster-api-burst=100000",
		"--rate-limiter-base-delay=200us", "--rate-limiter-qps=100000", "--rate-limiter-bucket-size=100000",
		// Each member's link holds its health check, and so a worker, until there is news.
		"--cluster-status-update-frequency=1ms", fmt.Sprintf("--concurrent-cluster-syncs=%d", len(k.members)+1),
		"--cluster-failure-threshold=0s", "--cluster-success-threshold=0s")
	if err != nil {
		return err
	}
	d.Peers = map[*control.Cluster]gateway.Client{}
	for _, m := range k.members {
		d.Peers[m.Cluster], m.reported = m.link.client(), unreported
	}
	if k.controller, err = k.controlPlane.Start(d); err != nil {
		return err
	}
	k.proven.policies, k.rested = nil, unreported
	return k.awaitWatch(ctx, journal.Deployments)
}

func (k *addon) watches(resource journal.Resource) bool {
	return k.controller.Seen().Watches.Has(resource)
}

func (k *addon) awaitWatch(ctx context.Context, resource journal.Resource) error {
	return k.controlPlane.Until(ctx, controllerYetTo("discover %s", resource), func() bool { return k.watches(resource) })
}

func (k *addon) stopController() {
	k.controller.Stop()
	k.controller = nil
	for _, m := range k.members {
		m.link.release()
	}
}
