package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/landfall/landfall/clusters/components"
)

// peer is kwokctl with Chainsaw, on the programs of Landfall's own cache.
type peer struct {
	tools, home string
	flags       []string
	// kubernetes is the folder of the binaries that both sides run.
	kubernetes string
}

func newPeer(ctx context.Context, tools, folder string) (peer, error) {
	p := peer{tools: tools, home: filepath.Join(folder, "peer")}
	store, err := components.Open(components.Options{})
	if err != nil {
		return p, err
	}
	// With no network, the API server cannot pick an address for itself.
	p.flags = []string{"--runtime=binary", "--disable-qps-limits", "--extra-args=kube-apiserver=advertise-address=192.0.2.1"}
	for flag, component := range map[string]components.Component{
		components.EtcdProgram: components.Etcd, components.KwokProgram: components.Kwok, components.KubeAPIServer: components.Kubernetes,
		components.KubeControllerManager: components.Kubernetes, components.KubeScheduler: components.Kubernetes,
	} {
		install, err := store.Get(ctx, component, "", flag)
		if err != nil {
			return p, err
		}
		path := install.Program(flag)
		if component == components.Kubernetes {
			p.kubernetes = filepath.Dir(path)
		}
		if component == components.Kwok {
			flag = "kwok-controller"
		}
		p.flags = append(p.flags, fmt.Sprintf("--%s-binary=%s", flag, path))
	}
	return p, os.MkdirAll(p.home, 0o755)
}

func (p peer) run(tool string, args ...string) error {
	cmd := exec.Command(filepath.Join(p.tools, tool), args...)
	cmd.Env = append(os.Environ(), "HOME="+p.home, "KUBECONFIG="+filepath.Join(p.home, "kubeconfig"),
		"KWOK_KUBE_VERSION=v"+components.DefaultKubernetes)
	_, err := timed(cmd, 0)
	return err
}

// test goes from no cluster to no cluster. Nodes beyond the tests' own are made by kwokctl, which
// is quicker at that than Chainsaw.
func (p peer) test(folder string, nodes int, flags ...string) trial {
	return func() (time.Duration, error) {
		began := time.Now()
		err := p.run("kwokctl", append([]string{"create", "cluster"}, p.flags...)...)
		if err == nil && nodes > 0 {
			err = p.run("kwokctl", "scale", "node", fmt.Sprintf("--replicas=%d", nodes))
		}
		if err == nil {
			err = p.run("chainsaw", append([]string{"test", folder, "--namespace=default", "--parallel=1", "--assert-timeout=15m"}, flags...)...)
		}
		err = errors.Join(err, p.run("kwokctl", "delete", "cluster"))
		return time.Since(began), err
	}
}
