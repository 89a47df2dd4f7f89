package e2e

import (
	"context"
	"errors"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/matchers"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/reports"
)

// Reset is an environment function that removes every trace of earlier use, and leaves the nodes
// of the topology. The kubeconfig and clients stay valid. Through [AsStep] it is a feature's Setup.
func (c *Cluster) Reset(topology clusters.Topology) types.EnvFunc {
	return c.envFunc(func(ctx context.Context, env *harness.Environment) error {
		return explained(env.ResetTo(ctx, topology))
	})
}

// Do is an environment function that takes the actions in order. A refused object is an error.
func (c *Cluster) Do(actions ...harness.Action) types.EnvFunc {
	return c.envFunc(func(ctx context.Context, env *harness.Environment) error { return explained(env.Do(ctx, actions...)) })
}

// Step is an assessment that takes the action, and then judges the matchers on one observation.
// With no matcher it serves as a feature's Setup.
func (c *Cluster) Step(action harness.Action, expect ...matchers.Matcher) types.StepFunc {
	if len(expect) == 0 {
		return AsStep(c.Do(action))
	}
	all := matchers.All(expect...)
	return AsStep(c.envFunc(func(ctx context.Context, env *harness.Environment) error {
		if _, err := env.After(ctx, action); err != nil {
			return explained(err)
		}
		return matchers.Check(ctx, env, all)
	}))
}

// Expect is an assessment of the clusters as they are once settled, whatever client changed them.
func (c *Cluster) Expect(expect ...matchers.Matcher) types.StepFunc {
	all := matchers.All(expect...)
	return AsStep(c.envFunc(func(ctx context.Context, env *harness.Environment) error { return matchers.Check(ctx, env, all) }))
}

// AsStep turns an environment function into a step of a feature. An error ends the feature.
func AsStep(function types.EnvFunc) types.StepFunc {
	return func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
		t.Helper()
		ctx, err := function(ctx, config)
		if err != nil {
			t.Fatal(err)
		}
		return ctx
	}
}

func (c *Cluster) envFunc(work func(context.Context, *harness.Environment) error) types.EnvFunc {
	return func(ctx context.Context, _ *envconf.Config) (context.Context, error) {
		return ctx, c.use(func(env *harness.Environment) error { return work(ctx, env) })
	}
}

// explained adds the last log lines of a program that broke.
func explained(err error) error {
	if _, broke := errors.AsType[*clusters.ComponentError](err); !broke {
		return err
	}
	status, problem := harness.Classify(err)
	return errors.New(reports.Failures(result.Scenario{Status: status, Problem: problem}))
}
