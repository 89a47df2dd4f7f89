package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/landfall/landfall/clusters/topologies"
	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/matchers"
)

// watch times the second of two saves, on the clusters that the first run left warm.
func (b *bench) watch(suite string) trial {
	return func() (took time.Duration, err error) {
		cmd := exec.Command(b.landfall, "test", "--watch", suite)
		output, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return 0, err
		}
		defer func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }()
		fixture := filepath.Join(suite, "web-0/web.yaml")
		content, err := os.ReadFile(fixture)
		if err != nil {
			return 0, err
		}
		var saved time.Time
		for lines, verdicts := bufio.NewScanner(output), 0; lines.Scan(); {
			if !strings.HasPrefix(lines.Text(), "1 passed in") {
				continue
			}
			if verdicts++; verdicts == 3 {
				return time.Since(saved), nil
			}
			// A person takes at least this long to make the next edit.
			time.Sleep(time.Second)
			saved = time.Now()
			if err := os.WriteFile(fixture, fmt.Appendf(content, "# %s\n", saved), 0o644); err != nil {
				return 0, err
			}
		}
		return 0, errors.New("the watch ended with no verdict")
	}
}

// onCluster applies the file to a new cluster, uses that, and stops it.
func onCluster(nodes int, file string, use func(context.Context, *harness.Environment) error) error {
	ctx := context.Background()
	env, err := harness.Start(ctx, topologies.Flat(nodes), harness.Options{})
	if err != nil {
		return err
	}
	if err = env.Do(ctx, harness.Apply(file)); err == nil {
		err = use(ctx, env)
	}
	return errors.Join(err, env.Close())
}

// fromGo times a Go test from no cluster to no cluster.
func fromGo(nodes int, file string, expected func() matchers.Matcher) trial {
	return func() (time.Duration, error) {
		began := time.Now()
		err := onCluster(nodes, file, func(ctx context.Context, env *harness.Environment) error { return matchers.Check(ctx, env, expected()) })
		return time.Since(began), err
	}
}

// importing times the command, with its trial run, and not the cluster that it reads.
func (b *bench) importing(nodes int, file string) trial {
	return func() (took time.Duration, err error) {
		folder := filepath.Join(b.folder, "imported")
		err = onCluster(nodes, file, func(_ context.Context, env *harness.Environment) (err error) {
			took, err = timed(exec.Command(b.landfall, "import", "--context=landfall", "--kubeconfig="+env.Clusters()[0].Kubeconfig(), "--output="+folder), 0)
			return err
		})
		return took, errors.Join(err, os.RemoveAll(folder))
	}
}
