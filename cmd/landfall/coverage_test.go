package main

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestCoverageFindsAnUntestedRule(t *testing.T) {
	d := newDesk(t)
	d.write("spare.yaml", d.read("web.yaml"))
	d.write("values.yaml", "replicas: 2")
	d.edit("web.yaml", "      containers:", "      tolerations: [{key: spot, operator: Exists}]\n      containers:")
	fixture := d.read("web.yaml")
	d.Expect(d.run(1, "coverage --fail-under 70")).To(And(
		MatchRegexp(`web.yaml:21 .*drop the toleration`), ContainSubstring("coverage 66.6%"),
		ContainSubstring("spare.yaml"), Not(ContainSubstring("values.yaml")), Not(ContainSubstring("nodes.yaml"))))
	d.Expect(d.read("web.yaml")).To(Equal(fixture))

	d.edit("web.yaml", "disk: ssd", "disk: hdd")
	d.Expect(d.run(1, "coverage")).To(And(ContainSubstring("no coverage figure"), Not(ContainSubstring("caught"))))
	d.run(2, "coverage --fail-under NaN")
	d.run(2, "coverage --shard 1/2")
}
