package main

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestExplainShowsEveryNode(t *testing.T) {
	d := newDesk(t)
	d.edit("web.yaml", "replicas: 3", "replicas: 4")
	d.Expect(d.run(0, "explain web.yaml --topology nodes.yaml --report why.json")).To(And(
		MatchRegexp(`slow .*nodeAffinity`), MatchRegexp(`fast-1.*podAntiAffinity`), ContainSubstring("NodeResourcesFit")))
	d.Expect(d.read("why.json")).To(ContainSubstring(`"scores"`))
	d.Expect(d.run(2, "explain web.yaml --topology web.yaml")).To(ContainSubstring("expected kind Topology"))
}
