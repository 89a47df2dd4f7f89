package main

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestLintChecksTopologiesThatNothingUses(t *testing.T) {
	d := newDesk(t)
	d.write("template.yaml", "{{ if .Values.on }}: [")
	d.write("kueue.yaml", "{apiVersion: kueue.x-k8s.io/v1beta1, kind: Topology}")
	d.write("misnamed.yaml", d.read("example.scenario.yaml"))
	d.Expect(d.run(0, "lint")).To(And(ContainSubstring("1 scenario and 1 topology file"), ContainSubstring("misnamed.yaml: note")))
	d.Expect(d.run(0, "lint nodes.yaml")).To(ContainSubstring("0 scenarios and 1 topology file"))
	d.write("spare.yaml", d.read("nodes.yaml"))
	d.edit("spare.yaml", "count:", "cuont:")
	d.Expect(d.run(2, "lint")).To(ContainSubstring("spare.yaml:5:"))
	d.Expect(d.run(2, "lint web.yaml")).To(ContainSubstring("expected kind Scenario"))
	d.Expect(d.run(2, "lint "+t.TempDir())).To(ContainSubstring("no scenario found"))
}

func TestCompletionOffersValues(t *testing.T) {
	d := newDesk(t)
	d.Expect(d.run(0, "__complete test --run=")).To(HavePrefix("example\n"))
	d.Expect(d.run(0, "__complete explain --provider=")).To(HavePrefix("embedded"))
	d.Expect(d.run(0, "__complete coverage --kubernetes=")).To(MatchRegexp(`^1\.\d+\.\d+\n`))
	d.Expect(d.run(0, "completion bash")).To(ContainSubstring("complete "))
}
