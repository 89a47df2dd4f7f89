package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/embedded"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/judge"
)

// DefaultTimeout is how long a step may take to settle. It only ever ends a step that would
// otherwise hang, so it is generous.
const DefaultTimeout = 2 * time.Minute

// Options say how scenarios are run. The zero value is the embedded provider with every default.
type Options struct {
	Provider clusters.Provider
	// Versions win over those in a topology. Each is a version or a folder of binaries.
	Versions clusters.Versions
	// Timeout bounds each step, not counting its wait.
	Timeout time.Duration
	// Outcomes is the most that are tried for one verdict. Zero picks by the size of the test.
	Outcomes int
	// Exhaustive gives no verdict on what held in every outcome tried, if there are more.
	Exhaustive bool
	// Thorough gathers all evidence for every Pod, and not only what expectations and failures need.
	Thorough bool
	// Causes asks why nodes were ruled out for each workload after every step, for a report that draws them.
	Causes bool
	// Reports gathers Kyverno's PolicyReports after every step, and not only for an expectation.
	Reports bool
	// Events stores the controllers' Events, for a person who will look at the clusters.
	Events bool
	// AllowOutside lets a Go test apply what would make a real controller call an outside address.
	AllowOutside bool
}

// Complete fills in the defaults.
func (o Options) Complete() (Options, error) {
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	if o.Provider == nil {
		store, err := components.Open(components.Options{})
		if err != nil {
			return o, err
		}
		o.Provider = embedded.New(store)
	}
	return o, nil
}

// SpecOf asks for no more than the scenario's steps will use.
func (o Options) SpecOf(s *scenario.Scenario) clusters.Spec {
	if s.Driver != nil {
		steps := []scenario.Step{{Action: scenario.Apply{Objects: s.Driver.Fixtures()}}}
		return clusters.Spec{Topology: o.withVersions(s.Topology), Events: o.Events, Reports: true, Background: needsBackground(steps)}
	}
	needs := o.needs(s.Steps...)
	added := map[string][]clusters.NodeGroup{}
	for _, step := range s.Steps {
		if action, ok := step.Action.(scenario.AddNodes); ok {
			added[step.Cluster] = append(added[step.Cluster], action.Nodes...)
		}
	}
	return clusters.Spec{
		Topology: o.withVersions(s.Topology), Added: added, Events: o.Events, Availability: availabilityOf(s.Steps),
		Scores: needs.Eligible || o.Thorough, Eligible: needs.Eligible || o.Thorough, Reports: needs.Reports, Background: needsBackground(s.Steps),
		Mutations:      appliesMutation(s.Steps...),
		FreshDiscovery: needsFreshDiscovery(s.Steps),
	}
}

func (o Options) needs(steps ...scenario.Step) judge.Evidence {
	needs := judge.Needs(steps...)
	needs.Reports = needs.Reports || o.Reports
	return needs
}

// OpenSpec is for steps that are not known in advance.
func (o Options) OpenSpec(topology clusters.Topology) clusters.Spec {
	return clusters.Spec{Topology: o.withVersions(topology), Events: o.Events, Scores: true, Eligible: true, Reports: true, Background: true}
}

func (o Options) withVersions(topology clusters.Topology) clusters.Topology {
	kyverno := func(settings *clusters.Kyverno) *clusters.Kyverno {
		if settings == nil {
			return nil
		}
		chosen := *settings
		chosen.Version = cmp.Or(o.Versions.Kyverno, settings.Version)
		return &chosen
	}
	topology.Kubernetes.Version = cmp.Or(o.Versions.Kubernetes, topology.Kubernetes.Version)
	topology.Karmada.Version = cmp.Or(o.Versions.Karmada, topology.Karmada.Version)
	topology.Kyverno, topology.Members = kyverno(topology.Kyverno), slices.Clone(topology.Members)
	for i, member := range topology.Members {
		topology.Members[i].Kyverno = kyverno(member.Kyverno)
	}
	return topology
}

func availabilityOf(steps []scenario.Step) (availability clusters.Availability) {
	for _, step := range steps {
		for _, expectation := range step.Expect {
			e, ok := expectation.(*scenario.ExpectPods)
			if !ok || e.Available == nil {
				continue
			}
			availability.Needed = true
			if e.Pods.Selector != nil && !slices.Contains(availability.Selectors, e.Pods.Selector.String()) {
				availability.Selectors = append(availability.Selectors, e.Pods.Selector.String())
			}
		}
	}
	return availability
}
