// Package apiserver runs etcd and kube-apiserver as child processes.
package apiserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"

	"google.golang.org/grpc/credentials/insecure"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/process"
)

// Server is an API server that has been started, and may not be serving yet. One that was started
// elsewhere needs only the exported fields, and has no seed.
type Server struct {
	Admin   *rest.Config
	Journal *journal.Journal
	seed    seed
	seeded  bool
}

// EtcdURL is how a component, which works in the run folder, reaches a cluster's etcd. It is a
// socket that only this user can open, with a name short enough for any system.
func EtcdURL(cluster string) string { return "unix://" + socketName(cluster) }

func socketName(cluster string) string { return "etcd-" + digest(cluster)[:8] + ":1" }

// Start runs etcd, restores the seed if there is one, and starts the API server.
func Start(ctx context.Context, run *control.Run, plan control.Plan, etcd components.Install) (*Server, error) {
	socket, peer := EtcdURL(plan.Name), "unix://peer-"+socketName(plan.Name)
	path, err := run.Group.SocketPath(socketName(plan.Name))
	if err != nil {
		return nil, err
	}
	_, err = run.Group.Start(process.Command{
		Name: plan.Label(components.EtcdProgram), Program: etcd.Program(components.EtcdProgram),
		Args: []string{
			"--data-dir=data-" + socketName(plan.Name), "--unsafe-no-fsync", "--log-level=error", "--quota-backend-bytes=8589934592",
			"--listen-client-urls=" + socket, "--advertise-client-urls=" + socket, "--enable-grpc-gateway=false",
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
			// A lone member still waits out one election, which this hides behind the API server's
			// loading. Faster ticks would only burn CPU while it is idle.
			"--heartbeat-interval=20", "--election-timeout=100",
		},
	})
	if err != nil {
		return nil, err
	}
	// The API server reads its token file before it dials etcd. With a pipe for that file, it can
	// load beside etcd and still find the seed in place.
	tokens, release, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = tokens.Close(), release.Close() }()
	s := &Server{seed: seedOf(run, plan)}
	if err := s.launch(run, plan, tokens); err != nil {
		return nil, err
	}
	if s.Journal, err = journal.Open(ctx, "unix://"+path, insecure.NewCredentials(), run.Changed); err != nil {
		return nil, err
	}
	writes := s.seed.load()
	s.seeded = len(writes) > 0
	if err = cmp.Or(s.Journal.Write(ctx, writes...), control.PlantCanaries(ctx, s.Journal)); err == nil {
		_, err = release.Write(TokenFile(s.Admin))
	}
	if err != nil {
		_ = s.Journal.Close()
		return nil, err
	}
	return s, nil
}

// TokenFile makes the bearer of a configuration's token an administrator.
func TokenFile(admin *rest.Config) []byte {
	return []byte(admin.BearerToken + ",kubernetes-admin,,system:masters\n")
}

func (s *Server) launch(run *control.Run, plan control.Plan, tokens *os.File) error {
	port, err := run.Group.Port()
	if err != nil {
		return err
	}
	authorizer, err := run.Group.WriteFile(plan.Label("authorizer")+".kubeconfig", run.Authorizer)
	if err != nil {
		return err
	}
	// A token, since a client certificate is verified again on every request.
	s.Admin = &rest.Config{
		Host: "https://" + net.JoinHostPort(process.Loopback, strconv.Itoa(port)), BearerToken: rand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAData: run.Authority.Cert}, QPS: -1, DisableCompression: true,
	}
	args := append(run.ServingArgs(strconv.Itoa(port)),
		"--etcd-servers="+EtcdURL(plan.Name), "--etcd-count-metric-poll-period=0", "--etcd-db-metric-poll-interval=0",
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file="+run.Files.Key, "--service-account-signing-key-file="+run.Files.Key,
		"--service-cluster-ip-range="+control.ServiceRange, "--advertise-address=192.0.2.1", "--endpoint-reconciler-type=none",
		"--allow-privileged", "--profiling=false", "--enable-priority-and-fairness=false",
		"--max-requests-inflight=0", "--max-mutating-requests-inflight=0",
		"--token-auth-file=/dev/stdin", "--anonymous-auth=false", "--authorization-mode=Node,RBAC",
		// Filling the caches is most of a start, and reads from etcd are never stale.
		"--watch-cache=false",
	)
	args = slices.Concat(args, control.AuthorizerArgs(authorizer), plan.SettingsArgs(run.Kubernetes.Minor()), plan.APIServerArgs)
	command := run.Command(plan, components.KubeAPIServer, args...)
	command.Stdin = tokens
	command.Settings = slices.AppendSeq(command.Settings, maps.Keys(plan.Kubernetes.AdmissionPlugins))
	command.Settings = slices.AppendSeq(command.Settings, maps.Keys(plan.Kubernetes.RuntimeConfig))
	_, err = run.Group.Start(command)
	return err
}

// These hooks each sleep for a second, then create objects that a seed has already.
var seededHooks = []string{"poststarthook/rbac/bootstrap-roles", "poststarthook/scheduling/bootstrap-system-priority-classes"}

// Open waits for the API server, creates the plan's manifests unless the seed had them, and
// lets the cluster's components in.
func (s *Server) Open(ctx context.Context, cluster *control.Cluster) error {
	wait := control.Wait{Component: cluster.Plan.Label(components.KubeAPIServer), Reason: "has yet to become ready"}
	err := control.Poll(ctx, wait, func() (bool, error) {
		ready := cluster.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0)
		if s.seeded {
			for _, hook := range seededHooks {
				ready.Param("exclude", hook)
			}
		}
		return ready.Do(ctx).Error() == nil, nil
	})
	if err != nil {
		return err
	}
	if s.seeded {
		cluster.Gateway.Open()
		return s.Journal.Sync(ctx)
	}
	return s.install(ctx, cluster)
}

// install does the slow part of a first start, and saves its effect as the seed.
func (s *Server) install(ctx context.Context, cluster *control.Cluster) error {
	manifests := cluster.Plan.Manifests
	if !cluster.Plan.Karmada {
		manifests = append(control.KubeadmBindings(), manifests...)
	}
	if err := cluster.Install(ctx, manifests); err != nil {
		return fmt.Errorf("installing add-ons: %w", err)
	}
	// The API server creates its Service once it is ready, and looks for it every ten seconds.
	wait := control.YetTo(cluster.Plan.Label(components.KubeAPIServer), "create service/kubernetes")
	err := cluster.Until(ctx, wait, func() bool { return cluster.Existed(corev1.Resource("services"), "default", "kubernetes") })
	if err != nil {
		return err
	}
	writes := s.Journal.Dump()
	cluster.Gateway.Open()
	if err := cluster.AwaitAggregation(ctx); err != nil {
		return err
	}
	// Of the controllers' work only the aggregated roles are saved: the rest has this run's certificate.
	for i, write := range writes {
		if entry := s.Journal.Entry(write.Key); entry != nil && slices.Contains(control.RBAC, entry.Resource) {
			writes[i].Value = entry.Value
		}
	}
	s.seed.save(writes)
	return nil
}
