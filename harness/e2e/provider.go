// Package e2e fits Landfall into sigs.k8s.io/e2e-framework. A [Cluster] is a cluster provider, and
// its methods are environment functions, setups and assessments.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/support"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/reports"
)

// Cluster is the clusters of one topology. Where e2e-framework asks for one cluster, it gets the
// control plane. Features that share a Cluster must not run in parallel.
type Cluster struct {
	topology clusters.Topology
	options  harness.Options

	mu  sync.Mutex
	env *harness.Environment
}

var _ support.E2EClusterProvider = (*Cluster)(nil)

var errNotCreated = errors.New("the Landfall cluster is not running; create it with envfuncs.CreateCluster first")

// NewCluster starts nothing; pass it to envfuncs.CreateCluster.
func NewCluster(topology clusters.Topology, options harness.Options) *Cluster {
	return &Cluster{topology: topology, options: options}
}

// SetDefaults has nothing to set.
func (c *Cluster) SetDefaults() support.E2EClusterProvider { return c }

// WithName is ignored: the clusters belong to this process, and nothing finds them by name.
func (c *Cluster) WithName(string) support.E2EClusterProvider { return c }

// WithVersion picks the version of Kubernetes.
func (c *Cluster) WithVersion(version string) support.E2EClusterProvider {
	c.options.Versions.Kubernetes = version
	return c
}

// WithPath takes Kubernetes from a folder of binaries.
func (c *Cluster) WithPath(folder string) support.E2EClusterProvider { return c.WithVersion(folder) }

// WithOpts applies each option to the cluster.
func (c *Cluster) WithOpts(options ...support.ClusterOpts) support.E2EClusterProvider {
	for _, option := range options {
		option(c)
	}
	return c
}

// Create starts the clusters, and returns the path of a kubeconfig that lasts until Destroy.
func (c *Cluster) Create(ctx context.Context, args ...string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(args) > 0 {
		return "", fmt.Errorf("a Landfall cluster takes no arguments, and got %q", args)
	}
	if c.env != nil {
		return "", errors.New("the Landfall cluster is running already; make another with NewCluster")
	}
	env, err := harness.Start(ctx, c.topology, c.options)
	if err != nil {
		return "", explained(err)
	}
	c.env = env
	return env.Clusters()[0].Kubeconfig(), nil
}

// CreateWithConfig is Create with the topology of a file of kind Topology.
func (c *Cluster) CreateWithConfig(ctx context.Context, file string) (string, error) {
	topology, err := scenario.LoadTopology(file)
	if err != nil {
		return "", err
	}
	c.topology = topology
	return c.Create(ctx)
}

// Environment is for what the Go API can do beyond this package. It is nil unless the clusters run.
func (c *Cluster) Environment() *harness.Environment {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.env
}

func (c *Cluster) use(work func(*harness.Environment) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.env == nil {
		return errNotCreated
	}
	return work(c.env)
}

// WaitForControlPlane does not wait, since Create returns settled clusters.
func (c *Cluster) WaitForControlPlane(context.Context, klient.Client) error {
	return c.use(func(*harness.Environment) error { return nil })
}

// GetKubeconfig returns the path that Create did.
func (c *Cluster) GetKubeconfig() string {
	path, _ := c.GenerateKubeconfig()
	return path
}

// GenerateKubeconfig returns the path of the control plane's kubeconfig or, given a member's name, of that member's.
func (c *Cluster) GenerateKubeconfig(member ...string) (path string, err error) {
	name := strings.Join(member, " ")
	err = c.use(func(env *harness.Environment) error {
		for _, cluster := range env.Clusters() {
			if cluster.Name() == name {
				path = cluster.Kubeconfig()
				return nil
			}
		}
		return fmt.Errorf("the topology has no member %q", name)
	})
	return path, err
}

// GetKubectlContext names the context of the kubeconfig.
func (c *Cluster) GetKubectlContext() string {
	config, err := clientcmd.LoadFromFile(c.GetKubeconfig())
	if err != nil {
		return ""
	}
	return config.CurrentContext
}

// KubernetesRestConfig has an administrator's rights. It is nil unless the clusters run.
func (c *Cluster) KubernetesRestConfig() *rest.Config {
	if env := c.Environment(); env != nil {
		return env.Clusters()[0].RESTConfig()
	}
	return nil
}

// ExportLogs writes placement.txt, which says where each workload is. The embedded programs keep
// no log files; the last lines of one that fails are in the error.
func (c *Cluster) ExportLogs(ctx context.Context, folder string) error {
	return c.use(func(env *harness.Environment) error {
		step, err := env.Judge(ctx)
		if err != nil {
			return explained(err)
		}
		var text strings.Builder
		if err := errors.Join(reports.Explain(&text, step.Observation), os.MkdirAll(folder, 0o750)); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(folder, "placement.txt"), []byte(text.String()), 0o600)
	})
}

// Destroy stops the clusters, if they run, and removes their files.
func (c *Cluster) Destroy(context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	env := c.env
	if c.env = nil; env == nil {
		return nil
	}
	return env.Close()
}
