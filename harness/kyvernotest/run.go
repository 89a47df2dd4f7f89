package kyvernotest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/kyvernoapi"
	"github.com/landfall/landfall/harness/internal/api"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// run is one execution of a test.
type run struct {
	*test
	fleet         clusters.Fleet
	cluster       clusters.Cluster
	admin, sender *client
	// stores is set if a policy works in the background, which it does only for objects that exist.
	stores bool
	// installed is what there is to remove, and refused has the policies that the cluster turned down.
	installed []scenario.Object
	refused   map[*policy]answer
	// read has the reports that belong to earlier requests.
	read  map[types.UID]bool
	notes []result.Note
}

// outcome is what became of one resource in one operation.
type outcome struct {
	// first is the answer under the policies as written. last is the same, unless the resource
	// was sent again with enforcement lifted.
	first, last answer
	// entries are what Kyverno reported the first time, and audited the second.
	entries, audited []entry
	// object is the resource as admission left it, and generated what it set off.
	object    *unstructured.Unstructured
	generated map[result.ObjectID]*unstructured.Unstructured
}

// Drive implements [scenario.Driver].
func (t *test) Drive(ctx context.Context, fleet clusters.Fleet) (result.Step, []result.Note, error) {
	step := result.Step{Action: fmt.Sprintf("send the resources of %d results to admission", len(t.expectations)), Source: t.source}
	r := &run{test: t, fleet: fleet, cluster: fleet.Clusters()[0], refused: map[*policy]answer{}, read: map[types.UID]bool{}}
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
	kinds, err := api.New(r.cluster)
	if err != nil {
		return err
	}
	if r.admin, err = newClient(r.cluster, kinds, userInfo{}); err != nil {
		return err
	}
	if r.sender, err = newClient(r.cluster, kinds, r.user); err != nil {
		return err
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

// observe sends the resources of one operation under the policies as written. Kyverno reports
// nothing on a request that it denies, or for a ValidatingPolicy that could deny: those are sent
// again under policies that only audit.
func (r *run) observe(ctx context.Context, op operation, asked []expectation) (map[result.ObjectID]*outcome, error) {
	if len(asked) == 0 {
		return nil, nil
	}
	outcomes, compared, unreported := map[result.ObjectID]*outcome{}, map[result.ObjectID]bool{}, map[result.ObjectID]bool{}
	aboutTargets := false
	for _, e := range asked {
		id := written(e.resource)
		outcomes[id], aboutTargets = &outcome{}, aboutTargets || e.isTarget
		compared[id] = compared[id] || e.patched != nil
		unreported[id] = unreported[id] || !e.policy.hasRules() && e.policy.enforces("")
	}
	sent := only(r.resources, func(object scenario.Object) bool { return aboutTargets || outcomes[written(object)] != nil })
	sent = append(only(sent, isNamespace), slices.DeleteFunc(sent, isNamespace)...)
	for _, object := range sent {
		outcomes[written(object)] = &outcome{}
	}
	sent, err := r.preexist(ctx, op, sent, outcomes)
	if err != nil {
		return nil, err
	}
	pass := func(form func(*policy) scenario.Object) (map[result.ObjectID][]entry, error) {
		if err := r.install(ctx, form); err != nil {
			return nil, err
		}
		for _, object := range sent {
			if err := r.submit(ctx, op, object, compared[written(object)], outcomes[written(object)]); err != nil {
				return nil, err
			}
		}
		return r.reports(ctx)
	}
	entries, err := pass((*policy).reported)
	if err != nil {
		return nil, err
	}
	for id, o := range outcomes {
		o.first, o.entries = o.last, entries[o.identity(id)]
	}
	sent = only(sent, func(object scenario.Object) bool {
		id := written(object)
		return outcomes[id].last.Verdict == result.Denied || outcomes[id].last.admitted() && unreported[id]
	})
	if len(sent) > 0 && op != remove {
		if entries, err = pass((*policy).audited); err != nil {
			return nil, err
		}
		for id, o := range outcomes {
			o.audited = entries[o.identity(id)]
		}
	}
	return outcomes, r.collect(ctx, asked, outcomes)
}

// identity is the resource's name in reports, which have no namespace for a cluster-wide kind.
func (o *outcome) identity(written result.ObjectID) result.ObjectID {
	if id := o.last.Object; id.Kind != "" {
		return idOf(id.Group, id.Kind, id.Namespace, id.Name)
	}
	return written
}

// preexist stores, with no policy in force, the objects to update or delete, and returns those that it could.
func (r *run) preexist(ctx context.Context, op operation, objects []scenario.Object, outcomes map[result.ObjectID]*outcome) (stored []scenario.Object, err error) {
	if err := r.uninstall(ctx); err != nil || op == create {
		return objects, err
	}
	for _, object := range objects {
		o := outcomes[written(object)]
		if o.last, err = r.admin.send(ctx, object, add); err != nil {
			return nil, err
		}
		if r.note(o.last); o.last.admitted() {
			stored = append(stored, object)
		}
	}
	// Controllers update new objects too, and Kyverno would report on that.
	_, err = r.fleet.Settle(ctx, clusters.SettleOptions{Statuses: true})
	return stored, err
}

func (r *run) submit(ctx context.Context, op operation, object scenario.Object, compared bool, o *outcome) (err error) {
	how := map[operation]verb{create: offer, update: touch, remove: previewDrop}[op]
	if op == create && r.stores {
		how = add
	}
	if o.last, err = r.sender.send(ctx, object, how); err != nil {
		return err
	}
	r.note(o.last)
	if o.object == nil {
		o.object = o.last.object
	}
	if op == create && r.stores {
		// The next resource may be in this Namespace, or of this kind.
		return r.cluster.Enforce(ctx)
	}
	if o.object == nil && compared && o.last.admitted() && op == create {
		previewed, err := r.sender.send(ctx, object, preview)
		o.object = previewed.object
		return err
	}
	return nil
}

// collect fetches what the background controller made or changed.
func (r *run) collect(ctx context.Context, asked []expectation, outcomes map[result.ObjectID]*outcome) error {
	for _, e := range asked {
		o := outcomes[written(e.resource)]
		if e.isTarget {
			stored, err := r.admin.send(ctx, e.resource, fetch)
			if err != nil {
				return err
			}
			o.first, o.last, o.object = stored, stored, stored.object
		}
		for _, reported := range only(slices.Concat(o.entries, o.audited), e.covers) {
			for _, made := range reported.generated() {
				stored, err := r.admin.send(ctx, made, fetch)
				if err != nil {
					return err
				}
				if o.generated == nil {
					o.generated = map[result.ObjectID]*unstructured.Unstructured{}
				}
				o.generated[written(made)] = stored.object
			}
		}
	}
	return nil
}

func (r *run) install(ctx context.Context, form func(*policy) scenario.Object) error {
	r.installed = nil
	for _, p := range r.policies {
		if _, refused := r.refused[p]; refused || p.obstacle != "" {
			continue
		}
		answer, err := r.admin.send(ctx, form(p), put(metav1.FieldValidationStrict))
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
	return r.provide(ctx, r.companions)
}

func (r *run) uninstall(ctx context.Context) error {
	if len(r.installed) == 0 {
		return nil
	}
	for _, object := range r.installed {
		if _, err := r.admin.send(ctx, object, drop); err != nil {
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
