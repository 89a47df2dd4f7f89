// Command programs prints the default version of Kubernetes and the node images that can serve it.
// Given a folder, it also fills that with links to the programs of a node image, and builds those
// that the component store lacks.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/kind"
)

var programs = map[components.Component][]string{
	components.Etcd: {components.EtcdProgram},
	components.Kubernetes: {
		components.KubeAPIServer, components.KubeControllerManager, components.KubeScheduler, components.Kubeadm, components.Kubelet,
	},
}

func main() {
	if len(os.Args) > 1 {
		if err := link(context.Background(), os.Args[1]); err != nil {
			fmt.Fprintln(os.Stderr, "programs:", err)
			os.Exit(1)
		}
	}
	fmt.Println(components.DefaultKubernetes, strings.Join(kind.Images(components.DefaultKubernetes), " "))
}

func link(ctx context.Context, folder string) error {
	store, err := components.Open(components.Options{Progress: func(e components.Event) { fmt.Fprintln(os.Stderr, e) }})
	if err != nil {
		return err
	}
	for component, names := range programs {
		install, err := store.Get(ctx, component, "", names...)
		if err != nil {
			return err
		}
		for _, name := range names {
			if err := os.Symlink(install.Program(name), filepath.Join(folder, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
