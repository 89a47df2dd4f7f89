// Package control is one cluster under Landfall's watch: its journal, its gateway, and the
// controllers and scheduler behind that. Providers supply the API server and the nodes.
package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/pki"
	"github.com/landfall/landfall/clusters/internal/process"
	"github.com/landfall/landfall/clusters/internal/signal"
)

// Run is what the clusters of one fleet share.
type Run struct {
	Store      *components.Store
	Kubernetes components.Install
	Group      *process.Group
	Authority  *pki.Authority
	// Changed fires whenever anything happens that settling might wait for.
	Changed *signal.Signal
	// Files has a serving certificate for loopback, and the authority's.
	Files struct{ CA, Cert, Key string }
	// Authorizer is the kubeconfig with which an API server asks whether a request is a step's own.
	Authorizer []byte
	steps      steps
	// statuses asks the programs how they are.
	statuses *http.Client
}

// NewRun makes the folder and credentials of a fleet. Close its Group to end it.
func NewRun(store *components.Store, kubernetes components.Install) (*Run, error) {
	authority, err := pki.NewAuthority("landfall")
	if err != nil {
		return nil, err
	}
	serving, err := authority.Server()
	if err != nil {
		return nil, err
	}
	admin, err := authority.RESTConfig("", "landfall", "system:masters")
	if err != nil {
		return nil, err
	}
	secure, err := rest.TLSConfigFor(admin)
	if err != nil {
		return nil, err
	}
	group, err := process.NewGroup()
	if err != nil {
		return nil, err
	}
	run := &Run{Store: store, Kubernetes: kubernetes, Group: group, Authority: authority, Changed: &signal.Signal{}}
	run.statuses = &http.Client{Transport: &http.Transport{TLSClientConfig: secure, DisableCompression: true}}
	for _, file := range []struct {
		path    *string
		name    string
		content []byte
	}{{&run.Files.CA, "ca.crt", authority.Cert}, {&run.Files.Cert, "tls.crt", serving.Cert}, {&run.Files.Key, "tls.key", serving.Key}} {
		if *file.path, err = group.WriteFile(file.name, file.content); err != nil {
			_ = group.Close()
			return nil, err
		}
	}
	if run.Authorizer, err = run.startAuthorizer(); err != nil {
		return nil, errors.Join(err, group.Close())
	}
	return run, nil
}

// WriteKubeconfig stores a configuration in the run folder, and returns its path.
func (r *Run) WriteKubeconfig(name string, config *rest.Config) (string, error) {
	content, err := pki.Kubeconfig("landfall", config)
	if err != nil {
		return "", err
	}
	return r.Group.WriteFile(name+".kubeconfig", content)
}

// ServingArgs makes one of Kubernetes' servers listen on a loopback port with the run's certificates.
func (r *Run) ServingArgs(port string) []string {
	return []string{
		"--bind-address=" + process.Loopback, "--secure-port=" + port,
		"--tls-cert-file=" + r.Files.Cert, "--tls-private-key-file=" + r.Files.Key, "--client-ca-file=" + r.Files.CA,
	}
}

// Plan describes one cluster before it starts.
type Plan struct {
	Name       string
	Kubernetes clusters.Kubernetes
	Nodes      []clusters.Node
	// Karmada marks Karmada's control plane, which stores workloads and runs none.
	Karmada      bool
	Scores       bool
	Eligible     bool
	Availability clusters.Availability
	Events       bool
	// APIServerArgs are further flags that an add-on needs.
	APIServerArgs []string
	// Manifests are what is the same for every run, such as an add-on's CRDs. A provider may restore
	// them from a cache.
	Manifests [][]byte
	// BeforeRequest, if set, ends each Enforce: an add-on finishes with one request before the next is sent.
	BeforeRequest func(ctx context.Context) error
	// Federation, if set, fills in that part of the cluster's state.
	Federation func() *clusters.Federation
}

// Label is how messages refer to a program of this cluster.
func (p Plan) Label(program string) string {
	if p.Name == clusters.ControlPlane {
		return program
	}
	return fmt.Sprintf("%s (%s)", program, p.Name)
}

// Command describes one of Kubernetes' programs, with the topology's feature gates.
func (r *Run) Command(plan Plan, program string, args ...string) process.Command {
	command := process.Command{Name: plan.Label(program), Program: r.Kubernetes.Program(program), Args: args}
	if gates := plan.Kubernetes.FeatureGates; len(gates) > 0 {
		command.Args = append(command.Args, GateFlag(gates))
		command.Settings = slices.Collect(maps.Keys(gates))
	}
	return command
}

// GateFlag writes feature gates as a flag.
func GateFlag(gates map[string]bool) string { return "--feature-gates=" + switches(gates) }

func switches(on map[string]bool) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(on)) {
		pairs = append(pairs, fmt.Sprintf("%s=%t", name, on[name]))
	}
	return strings.Join(pairs, ",")
}

// Wait is unfinished work.
type Wait struct {
	Component string
	// Reason completes a sentence that starts with the component's name.
	Reason string
	// Due, if set, is when a timer has fired, which sends no signal.
	Due time.Time
	// Endless says that waiting is of no use. The reason is then a whole sentence.
	Endless bool
}

// Participant is something that settling has to wait for. The fleet is at rest when none is
// busy, none has anything to refresh, and all counters and journals stand still meanwhile.
type Participant interface {
	// Busy looks for unfinished work in what is known already. It makes no request.
	Busy(options clusters.SettleOptions) *Wait
	// Counters asks the programs for figures that move whenever they work.
	Counters(ctx context.Context) (string, *Wait, error)
	// Refresh is called when all looks quiet. It prods whatever might be resting on an old
	// answer, and reports whether it did.
	Refresh(ctx context.Context, options clusters.SettleOptions) (bool, error)
}

// Ping checks that one program still answers.
type Ping struct {
	Component string
	Send      func(ctx context.Context) error
}

// OldestMinor is the first Kubernetes 1.x with every controller and flag that is used here.
const OldestMinor = 29
