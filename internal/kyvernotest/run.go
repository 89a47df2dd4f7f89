package kyvernotest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/kyvernoapi"
)

// run is one execution of a test.
type run struct {
	*test
	fleet         clusters.Fleet
	cluster       clusters.Cluster
	admin, sender api.Writer
	// stores is set if a policy works in the background, which it does only for objects that exist.
	stores bool
	// installed is what there is to remove, and refused has the policies that the cluster turned down.
	installed []scenario.Object
	refused   map[*policy]answer
	// read has the reports that belong to earlier requests.
	read      map[types.UID]bool
	defaulted map[scenario.Object]answer
	notes     []result.Note
}

// Drive implements [scenario.Driver].
func (t *test) Drive(ctx context.Context, fleet clusters.Fleet) (result.Step, []result.Note, error) {
	step := result.Step{Action: "send the resources to admission", Source: t.source}
	r := &run{
		test: t, fleet: fleet, cluster: fleet.Clusters()[0],
		refused: map[*policy]answer{}, read: map[types.UID]bool{}, defaulted: map[scenario.Object]answer{},
	}
	r.stores = slices.ContainsFunc(t.policies, func(p *policy) bool { return p.obstacle == "" && kyvernoapi.ActsInBackground(p.Unstructured) })
	checks := make([]result.Check, len(t.expectations))
	for i, e := range t.expectations {
		checks[i] = e.check
	}
	err := r.all(ctx, checks)
	if refusal, ok := errors.AsType[*refusedError](err); ok {
		for i, e := range t.expectations {
			if e.open() {
				checks[i].Mismatches = []result.Mismatch{refusedInput(e, refusal.answer)}
			}
		}
	} else if err != nil {
		// A check with no verdict must not look like one that held.
		step.Checks = only(checks, result.Check.Failed)
		return step, r.notes, err
	}
	step.Checks = checks
	return step, r.notes, nil
}

func (r *run) all(ctx context.Context, checks []result.Check) error {
	if !slices.ContainsFunc(r.expectations, expectation.open) {
		return nil
	}
	client, err := api.New(r.cluster)
	if err != nil {
		return err
	}
	r.admin = api.Writer{Client: client, Batched: true, Lenient: true}
	r.sender = r.admin
	if user := r.user.UserInfo; r.user.name() != "" {
		r.sender.As, r.sender.UID, r.sender.Extra = &scenario.User{Name: r.user.name(), Groups: user.Groups}, user.UID, user.Extra
	}
	if err := r.prepare(ctx); err != nil {
		return err
	}
	for _, op := range operations {
		asked := func(e expectation) bool { return e.open() && e.operation == op }
		outcomes, err := r.observe(ctx, op, only(r.expectations, asked))
		if err != nil {
			return err
		}
		for i, e := range r.expectations {
			if !asked(e) {
				continue
			}
			if checks[i], err = r.judge(ctx, e, outcomes[written(e.resource)]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) install(ctx context.Context, form func(*policy) scenario.Object) error {
	r.installed = nil
	strict := r.admin
	strict.Lenient = false
	for _, p := range r.policies {
		if _, refused := r.refused[p]; refused || p.obstacle != "" {
			continue
		}
		answer, err := send(ctx, strict, form(p), putPolicy)
		if err != nil {
			return err
		}
		if r.note(answer); answer.admitted() {
			r.installed = append(r.installed, p.Object)
		} else {
			r.refused[p] = answer
		}
	}
	r.installed = append(r.installed, r.companions...)
	return r.provide(ctx, r.companions, putPolicy)
}

func (r *run) uninstall(ctx context.Context) error {
	if len(r.installed) == 0 {
		return nil
	}
	for _, object := range r.installed {
		if _, err := send(ctx, r.admin, object, drop); err != nil {
			return err
		}
	}
	r.installed = nil
	return r.cluster.Enforce(ctx)
}

// note keeps the warnings that are about the file, and not those that are a policy's verdict.
func (r *run) note(a answer) {
	for _, warning := range a.Warnings {
		note := result.Note{Source: a.Source, Message: fmt.Sprintf("%s: %s", a.Object, warning)}
		if !strings.HasPrefix(strings.ToLower(warning), "policy ") && !slices.Contains(r.notes, note) {
			r.notes = append(r.notes, note)
		}
	}
}
