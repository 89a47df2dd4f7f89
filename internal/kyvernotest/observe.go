package kyvernotest

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// outcome is what became of one resource in one operation.
type outcome struct {
	// compared is set if a result needs the object, and unreported if one needs it sent twice.
	compared, unreported bool
	// first is the answer under the policies as written. last is the same, unless the resource
	// was sent again with enforcement lifted.
	first, last answer
	// entries are what Kyverno reported the first time, and audited the second.
	entries, audited []entry
	// object is the resource as admission left it, and generated what it set off.
	object    *unstructured.Unstructured
	generated map[result.ObjectID]*unstructured.Unstructured
}

// observe sends the resources of one operation under the policies as written. Kyverno reports
// nothing on a request that it denies, or for a ValidatingPolicy that could deny: those are sent
// again under policies that only audit.
func (r *run) observe(ctx context.Context, op operation, asked []expectation) (map[result.ObjectID]*outcome, error) {
	if len(asked) == 0 {
		return nil, nil
	}
	outcomes := map[result.ObjectID]*outcome{}
	// One policy that could deny silences all that share its webhook.
	aboutTargets, silenced := false, slices.ContainsFunc(r.policies, (*policy).deniesSilently)
	for _, e := range asked {
		id := written(e.resource)
		o := cmp.Or(outcomes[id], &outcome{})
		o.compared = o.compared || e.patched != nil
		o.unreported = o.unreported || silenced && e.policy.validatesWithCEL()
		outcomes[id], aboutTargets = o, aboutTargets || e.isTarget
	}
	sent := only(r.resources, func(object scenario.Object) bool { return aboutTargets || outcomes[written(object)] != nil })
	sent = append(only(sent, isNamespace), only(sent, func(object scenario.Object) bool { return !isNamespace(object) })...)
	for _, object := range sent {
		outcomes[written(object)] = cmp.Or(outcomes[written(object)], &outcome{})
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
			if err := r.submit(ctx, op, object, outcomes[written(object)]); err != nil {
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
		o := outcomes[written(object)]
		return o.last.Verdict == result.Denied || o.last.admitted() && o.unreported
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
		if o.last, err = send(ctx, r.admin, object, add); err != nil {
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

func (r *run) submit(ctx context.Context, op operation, object scenario.Object, o *outcome) (err error) {
	how := map[operation]verb{create: offer, update: touch, remove: previewDrop}[op]
	if op == create && r.stores {
		how = add
	}
	if o.last, err = send(ctx, r.sender, object, how); err != nil {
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
	if o.object == nil && o.compared && o.last.admitted() && op == create {
		previewed, err := send(ctx, r.sender, object, preview)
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
			stored, err := send(ctx, r.admin, e.resource, fetch)
			if err != nil {
				return err
			}
			o.first, o.last, o.object = stored, stored, stored.object
		}
		for _, reported := range only(slices.Concat(o.entries, o.audited), e.covers) {
			for _, made := range reported.generated() {
				stored, err := send(ctx, r.admin, made, fetch)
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
