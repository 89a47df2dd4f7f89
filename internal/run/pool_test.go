package run

import (
	"testing"

	"github.com/onsi/gomega"

	"github.com/landfall/landfall/clusters/topologies"
	"github.com/landfall/landfall/internal/engine"
)

func TestAWornEnvironmentIsReplaced(t *testing.T) {
	g := gomega.NewWithT(t)
	options, err := engine.Options{}.Complete()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	p := &pool{options: options, mostResets: 1}
	defer func() { g.Expect(p.close()).To(gomega.Succeed()) }()
	use := func() *engine.Engine {
		env, err := p.take(t.Context(), options.OpenSpec(topologies.Flat(1)))
		g.Expect(err).NotTo(gomega.HaveOccurred())
		p.give(env)
		return env
	}
	first := use()
	g.Expect(use() == first).To(gomega.BeTrue(), "it should serve once more")
	g.Expect(use() == first).To(gomega.BeFalse(), "it should have been replaced")
	g.Expect(first.Fits(options.OpenSpec(topologies.Flat(1)))).To(gomega.BeFalse(), "it should have been stopped")
}
