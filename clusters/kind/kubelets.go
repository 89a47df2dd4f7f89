package kind

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/pki"
)

// kubeletSettings are merged into kind's own. A kubelet reports on its node until that is ready and
// then no more, which lets the topology's capacity stand. It lists no images, since the scheduler
// would score nodes by what earlier scenarios had pulled.
const kubeletSettings = `kind: KubeletConfiguration
failCgroupV1: false
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
nodeStatusUpdateFrequency: 8760h
nodeLeaseDurationSeconds: 86400
nodeStatusMaxImages: 0
`

// Each machine is a network of its own, which needs no system Pod.
const podNetwork = `{"cniVersion": "0.3.1", "name": "landfall", "plugins": [
  {"type": "ptp", "ipMasq": true, "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam",
    "ranges": [[{"subnet": "10.244.%d.0/24"}]], "routes": [{"dst": "0.0.0.0/0"}]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}
]}`

// The kubelet reserves the whole host, so that until the node has its stated capacity not even a Pod
// that tolerates every taint is placed by the host's. This ends the line of flags.
const reserveHost = `echo " --system-reserved=cpu=$(nproc),memory=$(` + memoryKiB + `)Ki --enforce-node-allocatable=none" >>` + kubeletFlags

// directTo keeps a kubelet's requests to a host from any proxy. kind does that only for the machines
// of one kind cluster, and workers that were added later are of another.
func directTo(host string) string { return `echo "NO_PROXY=${NO_PROXY:-},` + host + `"` }

// killPods ends every container at once, whatever its grace period. It fails if there is none.
const killPods = "systemctl kill --signal=KILL kubelet-kubepods.slice || true"

// kubelets implements [control.Kubelets]. A worker is a machine with no identity: it becomes a node
// when a kubelet is started on it under that node's name.
type kubelets struct {
	*starts
	host    *host
	cluster *control.Cluster
	plane   *controlPlane
	// serving has the worker of each node.
	serving map[string]worker
}

type worker struct {
	*machine
	node clusters.Node
}

func newKubelets(h *host, cluster *control.Cluster, plane *controlPlane) *kubelets {
	return &kubelets{
		starts: newStarts(cluster.Journal, h.provider.options.Patience, cluster.Run.Changed.Fire),
		host:   h, cluster: cluster, plane: plane, serving: map[string]worker{},
	}
}

func (k *kubelets) Name() string { return k.cluster.Plan.Label(components.Kubelet) }

// Add returns once each node's kubelet takes Pods as the topology describes it.
func (k *kubelets) Add(ctx context.Context, nodes []clusters.Node) error {
	ctx, cancel := k.cluster.Run.Group.Bind(ctx)
	defer cancel()
	for _, node := range nodes {
		if err := checkSystem(node.Name, node.Labels); err != nil {
			return err
		}
		if lack := k.host.image.room.shortfall(node); lack != "" {
			k.host.provider.notify("the host is too small for a node that states %s. Pods are placed by the stated capacity, and share what there is", lack)
		}
	}
	idle, err := k.take(ctx, len(nodes))
	if err != nil {
		return err
	}
	workers := make([]worker, len(nodes))
	for i, node := range nodes {
		workers[i] = worker{machine: idle[i], node: node}
		k.serving[node.Name] = workers[i]
	}
	return k.join(ctx, workers)
}

// take returns at least so many idle machines. kind cannot add one to a cluster, so any that are
// lacking are made as another kind cluster, on the same network.
func (k *kubelets) take(ctx context.Context, count int) ([]*machine, error) {
	if err := k.cluster.Journal.Sync(ctx); err != nil {
		return nil, err
	}
	var deleted []string
	for name := range k.serving {
		if k.node(name) == nil {
			deleted = append(deleted, name)
		}
	}
	if err := k.Remove(ctx, deleted); err != nil {
		return nil, err
	}
	if lacking := len(k.serving) + count - len(k.plane.workers); lacking > 0 {
		if err := k.host.image.room.holds(1 + len(k.serving) + count); err != nil {
			return nil, err
		}
		port, err := k.cluster.Run.Group.Port()
		if err != nil {
			return nil, err
		}
		made, err := k.host.create(ctx, k.cluster.Name(), v1alpha4.Node{}, lacking, port)
		if err != nil {
			return nil, err
		}
		if err := k.host.load(ctx, k.cluster.Run.Group, made); err != nil {
			return nil, err
		}
		k.plane.workers = append(k.plane.workers, made...)
	}
	busy := map[*machine]bool{}
	for _, w := range k.serving {
		busy[w.machine] = true
	}
	return slices.DeleteFunc(slices.Clone(k.plane.workers), func(m *machine) bool { return busy[m] }), nil
}

func (k *kubelets) node(name string) *corev1.Node {
	node, _ := journal.Get[*corev1.Node](k.cluster.Journal, journal.Nodes, "", name)
	return node
}

func (k *kubelets) startKubelet(ctx context.Context, w worker) error {
	authority := k.cluster.Run.Authority
	identity, err := authority.RESTConfig("https://"+net.JoinHostPort(k.plane.host, strconv.Itoa(apiPort)),
		"system:node:"+w.node.Name, "system:nodes")
	if err != nil {
		return err
	}
	kubeconfig, err := pki.Kubeconfig("landfall", identity)
	if err != nil {
		return err
	}
	// Without an address, the kubelet would ask DNS for the node's name.
	flags := fmt.Sprintf("--hostname-override=%s --node-ip=%s --client-ca-file=%s/ca.crt", w.node.Name, w.address, pkiDir)
	if gates := k.cluster.Plan.Kubernetes.FeatureGates; len(gates) > 0 {
		flags += " " + control.GateFlag(gates)
	}
	_, err = w.run(ctx, files{
		pkiDir + "/ca.crt":                 authority.Cert,
		"/etc/kubernetes/kubelet.conf":     kubeconfig,
		"/etc/cni/net.d/landfall.conflist": fmt.Appendf(nil, podNetwork, slices.Index(k.plane.workers, w.machine)),
		kubeletFile:                        k.plane.kubeletConfig,
		kubeletFlags:                       []byte("KUBELET_KUBEADM_ARGS=" + flags),
	}, strings.Join([]string{reserveHost, directTo(k.plane.host) + " >>" + kubeletFlags, "systemctl restart kubelet"}, "\n"))
	return err
}

// Remove stops the nodes' kubelets and containers, and keeps their machines for other nodes.
func (k *kubelets) Remove(ctx context.Context, names []string) error {
	var leaving []worker
	for _, name := range names {
		if w, ok := k.serving[name]; ok {
			leaving = append(leaving, w)
			delete(k.serving, name)
		}
	}
	return all(ctx, leaving, func(ctx context.Context, w worker) error {
		if err := w.setPaused(ctx, false); err != nil {
			return err
		}
		_, err := w.run(ctx, nil, "systemctl stop kubelet\n"+killPods)
		return err
	})
}

// occupied lists the machines that have Pods.
func (k *kubelets) occupied() (machines []*machine) {
	for _, pod := range journal.List[*corev1.Pod](k.cluster.Journal, journal.Pods) {
		if w, ok := k.serving[pod.Spec.NodeName]; ok && !slices.Contains(machines, w.machine) {
			machines = append(machines, w.machine)
		}
	}
	return machines
}

// check finds a Node that would make a verdict wrong, or keep one from coming.
func (k *kubelets) check() error {
	for _, node := range journal.List[*corev1.Node](k.cluster.Journal, journal.Nodes) {
		w, ok := k.serving[node.Name]
		if !ok {
			return &clusters.UnsupportedError{Reason: fmt.Sprintf("node/%s was applied as an object, and on kind has no machine. Use addNodes", node.Name)}
		}
		if stated := capacityOf(w.node); node.Status.Allocatable.Memory().IsZero() && !stated.Memory().IsZero() {
			return &clusters.ComponentError{Component: k.Name(), Problem: fmt.Sprintf("of node/%s died and was restarted", node.Name)}
		}
	}
	if !hasTunnel {
		return asksAuthorizer(k.cluster.Journal.Changed())
	}
	return nil
}

// asksAuthorizer finds an admission policy that would be misled by an API server that allows everything.
func asksAuthorizer(entries []*journal.Entry) error {
	for _, entry := range entries {
		if strings.HasSuffix(string(entry.Resource), "admissionpolicies") && bytes.Contains(entry.Value, []byte("authorizer.")) {
			return &clusters.UnsupportedError{Reason: fmt.Sprintf("%s asks CEL's authorizer, which on kind needs Linux", entry.Object().GetName())}
		}
	}
	return nil
}
