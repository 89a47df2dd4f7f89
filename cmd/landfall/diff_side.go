package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/diff"
	"github.com/landfall/landfall/internal/engine"
)

const sideKeys = "kubernetes, kyverno, karmada, provider or git"

// side is what --from or --to stands for.
type side struct {
	label    string
	options  engine.Options
	git      string
	revision diff.Revision
	// scenarios and programs have, by scenario name, what it applies and what it runs on.
	scenarios map[string]*scenario.Scenario
	programs  map[string]string
}

func (d *diffCommand) sides(ctx context.Context, today []*scenario.Scenario) (from, to *side, err error) {
	if len(d.from)+len(d.to) == 0 {
		return nil, nil, usageError(errors.New("say what to compare, as in --from kubernetes=1.35 or --from git=main"))
	}
	if from, err = d.parseSide("--from", d.from); err != nil {
		return nil, nil, err
	}
	if to, err = d.parseSide("--to", d.to); err != nil {
		return nil, nil, err
	}
	store, err := d.store()
	if err != nil {
		return nil, nil, err
	}
	unnamed := "as configured"
	if from.git != "" || to.git != "" {
		unnamed = "working tree"
	}
	for _, s := range []*side{from, to} {
		s.label = cmp.Or(s.label, unnamed)
		if err := s.resolve(ctx, store, today, d.suite.Options); err != nil {
			return nil, nil, err
		}
	}
	if from.revision.Commit == to.revision.Commit && maps.Equal(from.programs, to.programs) {
		return nil, nil, usageError(fmt.Errorf("the two sides are identical for every scenario (%s runs on %s), so there is nothing to compare",
			today[0].Name, to.programs[today[0].Name]))
	}
	return from, to, nil
}

func (d *diffCommand) parseSide(flag string, settings []string) (*side, error) {
	s, cluster := &side{label: strings.Join(settings, " ")}, d.cluster
	fields := map[string]*string{
		"kubernetes": &cluster.versions.Kubernetes, "kyverno": &cluster.versions.Kyverno, "karmada": &cluster.versions.Karmada,
		"provider": &cluster.provider, "git": &s.git,
	}
	given := map[string]bool{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		switch {
		case fields[key] == nil || value == "":
			return nil, usageError(fmt.Errorf("%s %s: write K=V, where K is %s", flag, setting, sideKeys))
		case given[key]:
			return nil, usageError(fmt.Errorf("%s has %s twice", flag, key))
		}
		given[key], *fields[key] = true, value
	}
	var err error
	s.options, err = cluster.options(d.app)
	s.options.Thorough = true
	return s, err
}

func (s *side) resolve(ctx context.Context, store *components.Store, scenarios []*scenario.Scenario, input scenario.Options) (err error) {
	if s.git != "" {
		if s.revision, err = diff.AtRevision(ctx, s.git, scenarios, input); err != nil {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return usageError(err)
		}
		scenarios = s.revision.Scenarios
	}
	s.scenarios, s.programs = map[string]*scenario.Scenario{}, map[string]string{}
	for _, one := range scenarios {
		s.scenarios[one.Name] = one
		if s.programs[one.Name], err = programsFor(ctx, store, s.options, one.Topology); err != nil {
			return err
		}
	}
	return nil
}
