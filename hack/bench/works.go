package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

func (b *bench) works() []work {
	one, twenty, many := b.placement(1, 5), b.placement(20, 5), b.placement(200, 5)
	tenth, large := b.large(100), b.large(1000)
	test := func(folder string, flags ...string) []string { return append([]string{"test", folder}, flags...) }
	report := func(name string) string { return "--report=" + filepath.Join(b.folder, name) }
	return []work{
		{name: "One scenario", args: test(one), peer: b.peer.test(one, 0, "--skip-delete"), memory: true},
		{name: "One scenario that fails", args: test(b.placement(1, 4)), exit: 1},
		{name: "20 scenarios", args: test(twenty), peer: b.peer.test(twenty, 0), further: 19, first: "One scenario", memory: true},
		{name: "200 scenarios", args: test(many), peer: b.peer.test(many, 0), further: 199, first: "One scenario", rounds: 1},
		{name: "Save to verdict under --watch", ours: b.watch(one)},
		{name: "Kyverno, one scenario", args: test(b.admission(1)), memory: true},
		{name: "Kyverno, 20 scenarios", args: test(b.admission(20)), further: 19, first: "Kyverno, one scenario", rounds: 3},
		{name: "Karmada, three members, one scenario", args: test(b.fleet(1, 3)), memory: true, rounds: 3},
		{name: "Karmada, three members, 20 scenarios", args: test(b.fleet(20, 3)), further: 19, first: "Karmada, three members, one scenario", rounds: 1},
		{name: "Karmada, ten members", args: test(b.fleet(1, 10)), memory: true, rounds: 1},
		{name: "100 nodes, 1,000 Pods", args: test(tenth), peer: b.peer.test(tenth, 100, "--skip-delete"), memory: true, rounds: 1},
		{name: "1,000 nodes, 10,000 Pods", args: test(large), peer: b.peer.test(large, 1000, "--skip-delete"), memory: true, rounds: 1},
		{name: "lint, 200 scenarios", args: []string{"lint", many}},
		{name: "explain, 6 Pods", args: []string{"explain", filepath.Join(one, "web-0/web.yaml"), "--topology", filepath.Join(tenth, "nodes.yaml")}, rounds: 3},
		{name: "explain, 1,000 Pods", args: []string{"explain", filepath.Join(tenth, "apps.yaml"), "--topology", filepath.Join(tenth, "nodes.yaml")}, rounds: 1},
		{name: "coverage, one scenario", args: []string{"coverage", one}, rounds: 3},
		{name: "coverage, 20 scenarios", args: []string{"coverage", twenty}, rounds: 1},
		{name: "20 scenarios with all four reports", args: test(twenty, report("r.xml"), report("r.json"), report("r.md"), report("r.html")), rounds: 3},
	}
}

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
