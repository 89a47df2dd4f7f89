//go:build kind

package trust_test

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/kind/pkg/cluster"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/kind"
)

// workers is the most nodes that a stock cluster has at one time.
const workers = 6

// machines are the containers of a kind cluster that kubeadm has set up with its defaults. Landfall's
// own provider has no part in it.
type machines struct {
	name         string
	controlPlane string
	// idle has the workers that are no node, and serving the worker of each node.
	idle    []string
	serving map[string]string
	admin   *rest.Config
}

func docker(ctx context.Context, input string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "docker", args...)
	var problems strings.Builder
	command.Stdin, command.Stderr = strings.NewReader(input), &problems
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("docker %s: %w: %s", strings.Join(args, " "), err, &problems)
	}
	return string(output), nil
}

func shell(ctx context.Context, machine, input, script string) (string, error) {
	const booted = "until systemctl is-active --quiet containerd 2>/dev/null; do sleep 0.1; done\n"
	return docker(ctx, input, "exec", "--privileged", "--interactive", machine, "sh", "-ec", booted+script)
}

// kubeadm does what kind would, without the add-ons, whose images there is no registry for.
const kubeadm = `kubeadm init --config /kind/kubeadm.conf --skip-phases=preflight,addon/kube-proxy,addon/coredns >&2`

func newMachines(t *testing.T, name string) *machines {
	provider := cluster.NewProvider()
	t.Cleanup(func() { must(t, provider.Delete(name, filepath.Join(t.TempDir(), "kubeconfig"))) })
	must(t, provider.Create(name, cluster.CreateWithV1Alpha4Config(&v1alpha4.Cluster{
		Nodes:                append([]v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole}}, slices.Repeat([]v1alpha4.Node{{Role: v1alpha4.WorkerRole}}, workers)...),
		Networking:           v1alpha4.Networking{DisableDefaultCNI: true, KubeProxyMode: "none"},
		KubeadmConfigPatches: []string{"kind: KubeletConfiguration\nfailCgroupV1: false\n"},
	}), cluster.CreateWithNodeImage(kind.Images(components.DefaultKubernetes)[0]), cluster.CreateWithRetain(true),
		cluster.CreateWithStopBeforeSettingUpKubernetes(true)))
	m := &machines{name: name, controlPlane: name + "-control-plane", serving: map[string]string{}}
	nodes, err := provider.ListNodes(name)
	must(t, err)
	for _, node := range nodes {
		if node.String() != m.controlPlane {
			m.idle = append(m.idle, node.String())
		}
	}
	slices.Sort(m.idle)
	_, err = shell(t.Context(), m.controlPlane, "", kubeadm)
	must(t, err)
	kubeconfig, err := provider.KubeConfig(name, false)
	must(t, err)
	m.admin, err = clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	must(t, err)
	m.admin.QPS, m.admin.WarningHandler = -1, rest.NoWarnings{}
	return m
}

// Each machine is a network of its own.
const podNetwork = `{"cniVersion": "0.3.1", "name": "pods", "plugins": [{"type": "ptp", "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam",
  "ranges": [[{"subnet": "10.244.0.0/24"}]]}}, {"type": "portmap", "capabilities": {"portMappings": true}}]}`

// take gives a node a machine.
func (m *machines) take(node string) error {
	if len(m.idle) == 0 {
		return &clusters.UnsupportedError{Reason: fmt.Sprint("it takes more than ", workers, " nodes")}
	}
	m.serving[node], m.idle = m.idle[0], m.idle[1:]
	return nil
}

// start runs a kubelet under the node's name, with the configuration that kubeadm would have given it.
func (m *machines) start(ctx context.Context, node string) error {
	files, err := shell(ctx, m.controlPlane, "", fmt.Sprintf(`mkdir -p /tmp/%[1]s/etc/kubernetes; cd /tmp/%[1]s
kubeadm kubeconfig user --config /kind/kubeadm.conf --org system:nodes --client-name system:node:%[1]s >etc/kubernetes/kubelet.conf
tar -c etc -C / etc/kubernetes/pki/ca.crt var/lib/kubelet/config.yaml`, node))
	if err != nil {
		return err
	}
	if _, err := docker(ctx, "", "start", m.serving[node]); err != nil {
		return err
	}
	_, err = shell(ctx, m.serving[node], files, fmt.Sprintf(`systemctl stop kubelet; tar -xmC /; rm -rf /var/lib/kubelet/pki
mkdir -p /etc/cni/net.d; echo '%s' >/etc/cni/net.d/pods.conflist
echo "KUBELET_KUBEADM_ARGS=--hostname-override=%s --node-ip=$(hostname -i | tr ' ' '\n' | grep -m1 '\.') --container-runtime-endpoint=unix:///run/containerd/containerd.sock" >/var/lib/kubelet/kubeadm-flags.env
systemctl start kubelet`, podNetwork, node))
	return err
}

// fail turns a node's machine off.
func (m *machines) fail(ctx context.Context, node string) error {
	_, err := docker(ctx, "", "kill", m.serving[node])
	return err
}

// release ends the kubelet and the containers of a node, and frees its machine.
func (m *machines) release(ctx context.Context, node string) error {
	machine := m.serving[node]
	delete(m.serving, node)
	m.idle = append(m.idle, machine)
	if _, err := docker(ctx, "", "start", machine); err != nil {
		return err
	}
	_, err := shell(ctx, machine, "", "systemctl stop kubelet; systemctl kill --signal=KILL kubelet-kubepods.slice || true")
	return err
}
