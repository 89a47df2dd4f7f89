package harness

import (
	"testing"

	"github.com/onsi/gomega"

	"github.com/landfall/landfall/clusters/topologies"
)

func TestAWornEnvironmentIsReplaced(t *testing.T) {
	g := gomega.NewWithT(t)
	options, err := Options{}.complete()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	p := &pool{options: options}
	defer func() { g.Expect(p.close()).To(gomega.Succeed()) }()
	use := func() *Environment {
		env, err := p.take(t.Context(), options.openSpec(topologies.Flat(1)))
		g.Expect(err).NotTo(gomega.HaveOccurred())
		p.give(env)
		return env
	}
	first := use()
	first.resets = mostResets - 1
	g.Expect(use() == first).To(gomega.BeTrue(), "it should serve once more")
	g.Expect(use() == first).To(gomega.BeFalse(), "it should have been replaced")
	g.Expect(first.fleet.Alive().Err()).To(gomega.HaveOccurred(), "it should have been stopped")
}
