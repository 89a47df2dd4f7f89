// Package kind runs clusters on kind's nodes: etcd, the API server, the kubelets and the containers
// are those of a node image. It needs a container engine.
package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/fleet"
)

// Options configure a Provider. The zero value uses kind's published images.
type Options struct {
	// NodeImage replaces the image that follows from the version of Kubernetes.
	NodeImage string
	// LoadImages are images of the engine to copy into every node.
	LoadImages []string
	// Patience is how long a bound Pod may take to become ready before it counts as not started.
	// It defaults to a minute.
	Patience time.Duration
	// Notify, if set, hears of slow work and of what the user should know, each thing once.
	Notify func(message string)
}

// bootAllowance only ever ends a start that would otherwise hang.
const bootAllowance = 5 * time.Minute

// Provider implements [clusters.Provider].
type Provider struct {
	store   *components.Store
	options Options
	said    sync.Map
	// running counts the machines of all fleets, which share the host's limits.
	running atomic.Int64

	mu     sync.Mutex
	engine engine
	// images has an image for each version that was asked for.
	images map[string]image
}

// New returns a provider that takes the programs that run on the host from the store.
func New(store *components.Store, options Options) *Provider {
	options.Patience = cmp.Or(options.Patience, time.Minute)
	return &Provider{store: store, options: options, images: map[string]image{}}
}

// Name implements [clusters.Provider].
func (*Provider) Name() string { return "kind" }

// Prepare implements [clusters.Provider].
func (p *Provider) Prepare(ctx context.Context, spec clusters.Spec) error {
	_, err := p.prepare(ctx, spec)
	return err
}

// Start implements [clusters.Provider].
func (p *Provider) Start(ctx context.Context, spec clusters.Spec) (clusters.Fleet, error) {
	h, err := p.prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	if err := h.admit(spec); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, bootAllowance+2*p.options.Patience)
	defer cancel()
	started, err := fleet.Start(limited, p.store, h.kubernetes, spec, h)
	if err == nil {
		return &kindFleet{Fleet: started, host: h}, nil
	}
	if ctx.Err() == nil {
		err = h.withLogs(ctx, err)
	}
	return nil, errors.Join(err, h.close())
}

func (p *Provider) prepare(ctx context.Context, spec clusters.Spec) (*host, error) {
	asked := spec.Topology.Kubernetes.Version
	found, err := p.imageFor(ctx, asked)
	if err != nil {
		return nil, err
	}
	h := &host{provider: p, image: found, spec: spec}
	programs := found.version
	if components.IsFolder(asked) {
		programs = asked
	}
	if h.kubernetes, err = p.kubernetes(ctx, programs); err != nil {
		return nil, err
	}
	if len(spec.Topology.Members) > 0 {
		if h.etcd, err = p.store.Get(ctx, components.Etcd, "", components.EtcdProgram); err != nil {
			return nil, err
		}
	}
	_, err = fleet.Addons(ctx, p.store, spec)
	return h, err
}

func (p *Provider) kubernetes(ctx context.Context, version string) (components.Install, error) {
	install, err := p.store.Get(ctx, components.Kubernetes, version,
		components.KubeAPIServer, components.KubeControllerManager, components.KubeScheduler)
	if err == nil && install.Minor() < control.OldestMinor {
		err = &clusters.SpecError{Message: fmt.Sprintf("Kubernetes %s is too old: Landfall needs 1.%d or later", install.Version, control.OldestMinor)}
	}
	return install, err
}

// imageFor finds the engine on its first call, and clears away what killed runs left in it.
func (p *Provider) imageFor(ctx context.Context, asked string) (image, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.engine == "" {
		found, err := findEngine(ctx)
		if err == nil {
			err = errors.Join(found.require(ctx, p.options.LoadImages), sweep(found, p.claimsDir()))
		}
		if err != nil {
			return image{}, err
		}
		p.engine = found
	}
	if known, ok := p.images[asked]; ok {
		return known, nil
	}
	found, err := p.chooseImage(ctx, asked)
	if err == nil {
		p.images[asked] = found
	}
	return found, err
}

func (p *Provider) claimsDir() string { return filepath.Join(p.store.Dir(), "kind") }

func (p *Provider) notify(format string, args ...any) {
	message := "kind: " + fmt.Sprintf(format, args...)
	if _, repeated := p.said.LoadOrStore(message, true); !repeated && p.options.Notify != nil {
		p.options.Notify(message)
	}
}
