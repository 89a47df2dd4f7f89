package kind

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"google.golang.org/grpc/credentials"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/landfall/landfall/clusters/internal/apiserver"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/pki"
	"github.com/landfall/landfall/clusters/internal/process"
)

// Paths and ports in the control plane's machine.
const (
	pkiDir         = "/etc/kubernetes/pki"
	authorizerFile = pkiDir + "/authorizer.conf"
	sharedDir      = "/landfall"
	patchesDir     = "/kind/landfall"
	kubeletFile    = "/var/lib/kubelet/config.yaml"
	kubeletFlags   = "/var/lib/kubelet/kubeadm-flags.env"
	etcdPort       = 2379
	apiPort        = 6443
)

// kubeadm sets up etcd and the API server, and no more: so there is no bootstrap token, which in
// kind is a well-known one, and no system Pod. The kubelet that runs the two knows of no API
// server, so the control plane is no Node.
const controlPlaneScript = `
kubeadm init phase certs all --config /kind/kubeadm.conf >&2
kubeadm init phase etcd local --config /kind/kubeadm.conf >&2
kubeadm init phase control-plane apiserver --config /kind/kubeadm.conf >&2
systemctl restart --no-block kubelet`

const kubeadmSettings = "kind: InitConfiguration\npatches: {directory: " + patchesDir + "}\n"

const standaloneFlags = `KUBELET_KUBEADM_ARGS="--kubeconfig= --bootstrap-kubeconfig= --pod-manifest-path=/etc/kubernetes/manifests ` +
	`--enable-server=false --authentication-token-webhook=false --authorization-mode=AlwaysAllow"` + "\n"

// controlPlane is a kind cluster whose API server has been started, and whose workers are idle.
type controlPlane struct {
	server apiserver.Server
	// host is where the workers find the API server.
	host          string
	kubeletConfig []byte
	workers       []*machine
}

func (h *host) startControlPlane(ctx context.Context, run *control.Run, plan control.Plan) (*controlPlane, error) {
	api, apiErr := run.Group.Port()
	etcd, etcdErr := run.Group.Port()
	shared, sharedErr := h.share(run.Group)
	if err := errors.Join(apiErr, etcdErr, sharedErr); err != nil {
		return nil, err
	}
	made, err := h.create(ctx, plan.Name, v1alpha4.Node{
		ExtraMounts:       []v1alpha4.Mount{{HostPath: shared, ContainerPath: sharedDir}},
		ExtraPortMappings: []v1alpha4.PortMapping{{ListenAddress: process.Loopback, HostPort: int32(etcd), ContainerPort: etcdPort}},
	}, 1+workersOf(h.spec, plan.Name), api)
	if err != nil {
		return nil, err
	}
	plane := &controlPlane{host: made[0].node.String(), workers: made[1:]}
	if plane.kubeletConfig, err = kubeletConfigOf(ctx, made[0]); err != nil {
		return nil, err
	}
	plane.server.Admin = &rest.Config{
		Host: "https://" + onLoopback(api), BearerToken: rand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAData: run.Authority.Cert}, QPS: -1, DisableCompression: true,
	}
	// With an authority of its own, no certificate of a kubelet opens etcd.
	etcdAuthority, err := pki.NewAuthority("etcd")
	if err != nil {
		return nil, err
	}
	_, err = made[0].run(ctx, files{
		pkiDir + "/ca.crt": run.Authority.Cert, pkiDir + "/ca.key": run.Authority.Key,
		pkiDir + "/etcd/ca.crt": etcdAuthority.Cert, pkiDir + "/etcd/ca.key": etcdAuthority.Key,
		pkiDir + "/tokens.csv":                   apiserver.TokenFile(plane.server.Admin),
		authorizerFile:                           run.Authorizer,
		pkiDir + "/egress.yaml":                  []byte(egressConfig),
		patchesDir + "/etcd+json.json":           staticPodPatch([]string{"--unsafe-no-fsync"}),
		patchesDir + "/kube-apiserver+json.json": apiServerPatch(plan, run.Kubernetes.Minor()),
		kubeletFile:                              plane.kubeletConfig,
		kubeletFlags:                             []byte(standaloneFlags),
	}, controlPlaneScript)
	if err != nil {
		return nil, err
	}
	if plane.server.Journal, err = openEtcd(ctx, run, etcdAuthority, etcd); err != nil {
		return nil, err
	}
	if err := control.PlantCanaries(ctx, plane.server.Journal); err != nil {
		return nil, errors.Join(err, plane.server.Journal.Close())
	}
	return plane, nil
}

// share makes the folder that the control plane's machine mounts, with the tunnel in it.
func (h *host) share(group *process.Group) (string, error) {
	folder, err := os.MkdirTemp(group.Path(""), "")
	if err != nil {
		return "", err
	}
	short, err := group.SocketPath(filepath.Join(filepath.Base(folder), tunnelSocket))
	if err != nil {
		return "", err
	}
	tunnel, err := openTunnel(filepath.Dir(short), group.Reserved)
	if err != nil {
		return "", err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tunnels = append(h.tunnels, tunnel)
	return folder, nil
}

func onLoopback(port int) string { return net.JoinHostPort(process.Loopback, strconv.Itoa(port)) }

// kubeletConfigOf takes the kubelet's part of what kind wrote, which suits the engine and the image.
func kubeletConfigOf(ctx context.Context, m *machine) ([]byte, error) {
	written, err := m.run(ctx, nil, "cat /kind/kubeadm.conf")
	if err != nil {
		return nil, err
	}
	for document := range bytes.SplitSeq(written, []byte("---\n")) {
		if bytes.Contains(document, []byte("kind: KubeletConfiguration")) {
			return document, nil
		}
	}
	return nil, errors.New("kind wrote no configuration for the kubelet")
}

func openEtcd(ctx context.Context, run *control.Run, authority *pki.Authority, port int) (*journal.Journal, error) {
	client, err := authority.RESTConfig("", "landfall")
	if err != nil {
		return nil, err
	}
	secure, err := rest.TLSConfigFor(client)
	if err != nil {
		return nil, err
	}
	opened, err := journal.Open(ctx, onLoopback(port), credentials.NewTLS(secure), run.Changed)
	if err != nil && ctx.Err() != nil {
		return nil, &control.TimeoutError{Wait: control.Wait{Component: "kind's control plane", Reason: "has yet to start etcd"}, Cause: context.Cause(ctx)}
	}
	return opened, err
}

// operation is one step of a JSON patch. Unlike kubeadm's configuration, these suit every version.
type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

func appendTo[T string | corev1.Volume | corev1.VolumeMount](list string, value T) operation {
	encoded, _ := json.Marshal(value) // these types always encode
	return operation{Op: "add", Path: list + "/-", Value: encoded}
}

// staticPodPatch adds flags and drops the probes, which call anonymously and would restart a
// server that is only slow.
func staticPodPatch(flags []string, more ...operation) []byte {
	for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
		// Adding it first lets the removal hold for a version that has no such probe.
		path := "/spec/containers/0/" + probe
		more = append(more, operation{Op: "add", Path: path, Value: []byte("{}")}, operation{Op: "remove", Path: path})
	}
	for _, flag := range flags {
		more = append(more, appendTo("/spec/containers/0/command", flag))
	}
	encoded, _ := json.Marshal(more)
	return encoded
}

// hasTunnel is false where the engine runs in a virtual machine, which cannot share a socket.
const hasTunnel = runtime.GOOS == "linux"

func apiServerPatch(plan control.Plan, minor int) []byte {
	// Either comes after kubeadm's Node and RBAC.
	authorizer := []string{"--authorization-mode=AlwaysAllow"}
	if hasTunnel {
		authorizer = control.AuthorizerArgs(authorizerFile)
	}
	flags := slices.Concat(authorizer, []string{
		"--anonymous-auth=false", "--enable-bootstrap-token-auth=false",
		fmt.Sprintf("--token-auth-file=%s/tokens.csv", pkiDir), fmt.Sprintf("--egress-selector-config-file=%s/egress.yaml", pkiDir),
		// Settling counts on watches that come straight from etcd, and on no request being shed.
		"--watch-cache=false", "--enable-priority-and-fairness=false", "--max-requests-inflight=0", "--max-mutating-requests-inflight=0",
		"--endpoint-reconciler-type=none", "--profiling=false",
	}, plan.SettingsArgs(minor), plan.APIServerArgs)
	if gates := plan.Kubernetes.FeatureGates; len(gates) > 0 {
		flags = append(flags, control.GateFlag(gates))
	}
	return staticPodPatch(flags,
		appendTo("/spec/volumes", corev1.Volume{Name: "landfall", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: sharedDir}}}),
		appendTo("/spec/containers/0/volumeMounts", corev1.VolumeMount{Name: "landfall", MountPath: sharedDir}))
}
