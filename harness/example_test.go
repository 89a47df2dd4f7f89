package harness_test

import (
	"context"
	"fmt"

	"github.com/landfall/landfall/clusters/topologies"
	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/matchers"
)

func Example() {
	ctx := context.Background()
	env, err := harness.Start(ctx, topologies.Flat(2), harness.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer func() { _ = env.Close() }()

	fmt.Println(env.Do(ctx, harness.Apply("testdata/fixtures/web.yaml"), harness.Drain("worker-1")))
	fmt.Println(matchers.Check(ctx, env, matchers.HavePods("deployment/web").Running(2).On("worker-2")))
	// Output:
	// <nil>
	// <nil>
}
