package run

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/internal/engine"
)

// spareEnvironments is how many idle environments of other shapes survive the start of a new one.
const spareEnvironments = 2

// mostResets bounds an environment's memory: etcd and the components keep some of every scenario.
const mostResets = 300

// pool lends environments, each to one scenario at a time.
type pool struct {
	options    engine.Options
	mostResets int

	mu sync.Mutex
	// idle has the most recently used last.
	idle []*engine.Engine
}

// take returns an environment that matches the spec, with no trace of earlier use.
func (p *pool) take(ctx context.Context, spec clusters.Spec) (*engine.Engine, error) {
	env, surplus := p.claim(spec)
	for _, old := range surplus {
		_ = old.Close()
	}
	if env != nil {
		if env.Resets() < p.mostResets && env.Reset(ctx, spec) == nil {
			return env, nil
		}
		// It is worn or broke between scenarios, so no verdict is affected, and a new one serves as well.
		_ = env.Close()
	}
	return engine.Start(ctx, spec, p.options)
}

func (p *pool) claim(spec clusters.Spec) (fitting *engine.Engine, surplus []*engine.Engine) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, env := range slices.Backward(p.idle) {
		if env.Fits(spec) {
			p.idle = slices.Delete(p.idle, i, i+1)
			return env, nil
		}
	}
	cut := max(0, len(p.idle)-spareEnvironments)
	surplus, p.idle = p.idle[:cut:cut], p.idle[cut:]
	return nil, surplus
}

func (p *pool) give(env *engine.Engine) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, env)
}

// takeLast removes the environment that was used last, as it is. It returns nil if there is none.
func (p *pool) takeLast() *engine.Engine {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	last := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return last
}

func (p *pool) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	problems := make([]error, len(p.idle))
	var closing sync.WaitGroup
	for i, env := range p.idle {
		closing.Go(func() { problems[i] = env.Close() })
	}
	closing.Wait()
	p.idle = nil
	return errors.Join(problems...)
}

// lease is one scenario's use of a pool.
type lease struct {
	pool   *pool
	spec   clusters.Spec
	engine *engine.Engine
}

// fresh implements [explore.Clusters].
func (l *lease) fresh(ctx context.Context) (e *engine.Engine, err error) {
	l.end(nil)
	l.engine, err = l.pool.take(ctx, l.spec)
	return l.engine, err
}

// end never gives back clusters that broke or were left in mid-step.
func (l *lease) end(err error) {
	switch _, input := errors.AsType[*engine.InputError](err); {
	case l.engine == nil:
	case err == nil || input:
		l.pool.give(l.engine)
	default:
		_ = l.engine.Close()
	}
	l.engine = nil
}
