package kind

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/process"
)

// machine is one container of a node image.
type machine struct {
	engine engine
	node   nodes.Node
	// cluster is the name of the topology's cluster that it serves.
	cluster string
	address string
	paused  bool
}

// files maps a path in a machine to its content.
type files map[string][]byte

// run stores the files in the machine, and then runs a shell script there.
func (m *machine) run(ctx context.Context, put files, script string) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for path, content := range put {
		if err := writer.WriteHeader(&tar.Header{Name: strings.TrimPrefix(path, "/"), Mode: 0o600, Size: int64(len(content))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(content); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	out, err := m.engine.run(ctx, &archive, "exec", "--privileged", "--interactive", m.node.String(), "sh", "-ec", "tar -xmC /\n"+script)
	return out, blame(ctx, "kind's node "+m.node.String(), err)
}

// create makes a kind cluster of so many machines, and returns them with the given one first. kind
// writes their kubeadm configuration, and starts nothing of Kubernetes.
func (h *host) create(ctx context.Context, serves string, first v1alpha4.Node, count, apiPort int) ([]*machine, error) {
	owned, err := h.reserve(count)
	if err != nil {
		return nil, err
	}
	first.Role = v1alpha4.ControlPlaneRole
	config := &v1alpha4.Cluster{
		Nodes: append([]v1alpha4.Node{first}, slices.Repeat([]v1alpha4.Node{{Role: v1alpha4.WorkerRole}}, count-1)...),
		Networking: v1alpha4.Networking{
			APIServerAddress: process.Loopback, APIServerPort: int32(apiPort), DisableDefaultCNI: true, KubeProxyMode: "none",
			ServiceSubnet: control.ServiceRange,
		},
		KubeadmConfigPatches: []string{kubeadmSettings, kubeletSettings},
	}
	e := h.provider.engine
	library := e.library()
	// With Retain, kind never runs its own deletion, which edits the user's kubeconfig.
	failure := library.Create(owned.name, cluster.CreateWithV1Alpha4Config(config), cluster.CreateWithNodeImage(h.image.name),
		cluster.CreateWithStopBeforeSettingUpKubernetes(true), cluster.CreateWithRetain(true))
	listed, err := library.ListNodes(owned.name)
	// The names end in control-plane, worker, worker2 and so on.
	slices.SortFunc(listed, func(a, b nodes.Node) int { return strings.Compare(a.String(), b.String()) })
	made := make([]*machine, len(listed))
	for i, node := range listed {
		made[i] = &machine{engine: e, node: node, cluster: serves}
	}
	h.mu.Lock()
	h.machines = append(h.machines, made...)
	h.mu.Unlock()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err = cmp.Or(failure, err); err != nil {
		problem := "cannot make its nodes: " + err.Error()
		if command := kindexec.RunErrorForError(err); command != nil {
			problem = "cannot make its nodes: " + lastLines(string(command.Output))
		}
		return nil, &clusters.ComponentError{Component: "kind", Problem: problem}
	}
	return made, all(ctx, made, func(ctx context.Context, m *machine) error {
		if _, err := m.run(ctx, nil, awaitBoot); err != nil {
			return err
		}
		address, _, err := m.node.IP()
		m.address = address
		return err
	})
}

// With cgroup v1, kind returns before a machine's init has started.
const awaitBoot = "until systemctl is-active --quiet containerd 2>/dev/null; do sleep 0.1; done"

// reserve checks that the host has room for more machines, and claims a kind cluster for them.
func (h *host) reserve(count int) (*claim, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reserved += int64(count)
	if err := h.image.room.watches(h.provider.running.Add(int64(count))); err != nil {
		return nil, err
	}
	owned, err := newClaim(h.provider.engine, h.provider.claimsDir())
	if err == nil {
		h.claims = append(h.claims, owned)
	}
	return owned, err
}

// load copies the user's images into the machines.
func (h *host) load(ctx context.Context, group *process.Group, machines []*machine) error {
	for _, name := range h.provider.options.LoadImages {
		if len(machines) == 0 {
			break
		}
		path := group.Path(machines[0].node.String() + ".tar")
		if _, err := h.provider.engine.run(ctx, nil, "save", "--output", path, "--", name); err != nil {
			return fmt.Errorf("loading %s: %w", name, err)
		}
		err := all(ctx, machines, func(ctx context.Context, m *machine) error {
			return h.provider.engine.importImage(ctx, m.node.String(), name, path)
		})
		if err := errors.Join(err, os.Remove(path)); err != nil {
			return fmt.Errorf("loading %s: %w", name, err)
		}
	}
	return nil
}

// importScript takes the platform. kind's entrypoint writes the snapshotter that suits the host's file system.
const importScript = `snapshotter=$(sed -n 's/^ *snapshotter *= *"\(..*\)".*/\1/p' /etc/containerd/config.toml | head -n 1)
ctr --namespace=k8s.io images import --platform="$1" --digests --snapshotter="${snapshotter:-overlayfs}" -`

// importImage takes from an archive the one platform that the engine has of the image. kind's own
// loader asks for all that its index lists, and fails on those that were never pulled.
func (e engine) importImage(ctx context.Context, container, image, path string) error {
	platform, err := e.run(ctx, nil, "image", "inspect", "--format={{.Os}}/{{.Architecture}}", "--", image)
	if err != nil {
		return err
	}
	archive, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = e.run(ctx, archive, "exec", "--privileged", "--interactive", container,
		"sh", "-ec", importScript, "-", strings.TrimSpace(string(platform)))
	return errors.Join(err, archive.Close())
}

// all runs the work for every item at once, and returns the first error.
func all[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, item := range items {
		group.Go(func() error { return work(ctx, item) })
	}
	return group.Wait()
}
