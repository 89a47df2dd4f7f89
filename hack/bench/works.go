package main

import (
	"path/filepath"

	"github.com/landfall/landfall/harness/matchers"
)

func (b *bench) works() []work {
	one, twenty, many := b.placement(1, 5), b.placement(20, 5), b.placement(200, 5)
	tenth, large := b.large(100), b.large(1000)
	test := func(folder string, flags ...string) []string { return append([]string{"test", folder}, flags...) }
	var reports []string
	for _, name := range []string{"r.xml", "r.json", "r.md", "r.html"} {
		reports = append(reports, "--report="+filepath.Join(b.folder, name))
	}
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
		{name: "1,000 nodes, 10,000 Pods", args: test(large, "--timeout=15m"), peer: b.peer.test(large, 1000, "--skip-delete"), memory: true, rounds: 1},
		{name: "lint, 200 scenarios", args: []string{"lint", many}},
		{name: "explain, 6 Pods", args: []string{"explain", filepath.Join(one, "web-0/web.yaml"), "--topology", filepath.Join(tenth, "nodes.yaml")}, rounds: 3},
		{name: "explain, 1,000 Pods", args: []string{"explain", filepath.Join(tenth, "apps.yaml"), "--topology", filepath.Join(tenth, "nodes.yaml")}, rounds: 1},
		{name: "coverage, one scenario", args: []string{"coverage", one}, rounds: 3},
		{name: "coverage, 20 scenarios", args: []string{"coverage", twenty}, rounds: 1},
		{name: "diff, one scenario", args: []string{"diff", one, "--from", "kubernetes=" + b.peer.kubernetes}, rounds: 3},
		{name: "diff, 20 scenarios", args: []string{"diff", twenty, "--from", "kubernetes=" + b.peer.kubernetes}, rounds: 1},
		{name: "diff, 1,000 Pods", args: []string{"diff", tenth, "--from", "kubernetes=" + b.peer.kubernetes}, rounds: 1},
		{name: "import, 6 Pods", ours: b.importing(5, filepath.Join(one, "web-0/web.yaml")), rounds: 3},
		{name: "import, 1,000 Pods", ours: b.importing(100, filepath.Join(tenth, "apps.yaml")), rounds: 1},
		{name: "drill, 30 workloads on 10 nodes", args: []string{"drill", b.services(30, 10)}, exit: 1, rounds: 1},
		{name: "test, 1,500 Pods on 200 nodes", args: test(b.services(150, 200)), rounds: 1},
		{name: "drill of nodes and zones, 1,500 Pods on 200 nodes", args: []string{"drill", b.services(150, 200), "--only=node,zone"}, exit: 1, rounds: 1},
		{name: "All four reports, 20 scenarios", args: test(twenty, reports...), rounds: 3},
		{name: "All four reports, 1,000 Pods", args: test(tenth, reports...), rounds: 1},
		{name: "Go API, 6 Pods", ours: fromGo(5, filepath.Join(one, "web-0/web.yaml"), func() matchers.Matcher {
			return matchers.HavePods("deployment/web-0").Running(5).Pending(1)
		})},
		{name: "Go API, 1,000 Pods", ours: fromGo(100, filepath.Join(tenth, "apps.yaml"), func() matchers.Matcher {
			return matchers.HavePods("app in (app-0, app-1)").Running(1000)
		}), rounds: 1},
	}
}
