package engine

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/admission"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/kyvernoapi"
)

// baseline is one cluster before a step, as far as it takes to tell what the step's policies changed.
type baseline struct {
	// revision is that of Kyverno's latest report of a mutation.
	revision int64
	objects  map[result.ObjectID]metav1.Object
	// written has the objects that the step wrote, as the API server stored them.
	written map[result.ObjectID][]byte
}

// appliesMutation reports whether the steps apply a policy of Kyverno's that mutates.
func appliesMutation(steps ...scenario.Step) bool {
	return slices.ContainsFunc(steps, func(step scenario.Step) bool {
		apply, _ := step.Action.(scenario.Apply)
		return slices.ContainsFunc(apply.Objects, func(o scenario.Object) bool { return len(kyvernoapi.MutateRules(o.Unstructured)) > 0 })
	})
}

func (e *Engine) kyvernoMutates() bool {
	return slices.ContainsFunc(e.members, func(m member) bool { return admission.KyvernoMutates(m) })
}

// baselines is empty if Kyverno will mutate nothing in the step.
func (e *Engine) baselines(step scenario.Step) (map[string]baseline, error) {
	if !appliesMutation(step) && !e.kyvernoMutates() {
		return nil, nil
	}
	resources := map[schema.GroupKind]schema.GroupResource{
		{Kind: "Node"}: {Resource: "nodes"}, {Kind: "Pod"}: {Resource: "pods"}, {Kind: "Namespace"}: {Resource: "namespaces"},
	}
	for _, m := range e.members {
		for id := range e.sent[m.Name()] {
			if kind, known := m.client.Known(groupKind(id)); known {
				resources[groupKind(id)] = kind.GroupResource()
			}
		}
	}
	all := map[string]baseline{}
	for _, m := range e.members {
		b := baseline{objects: map[result.ObjectID]metav1.Object{}, written: map[result.ObjectID][]byte{}}
		mutators, err := admission.Mutators(m)
		if err != nil {
			return nil, err
		}
		for _, mutator := range mutators {
			b.revision = max(b.revision, mutator.Revision)
		}
		for kind, resource := range resources {
			for _, object := range m.Objects(resource) {
				b.objects[result.ObjectID{Group: kind.Group, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}] = object
			}
		}
		all[m.Name()] = b
	}
	return all, nil
}

func groupKind(id result.ObjectID) schema.GroupKind {
	return schema.GroupKind{Group: id.Group, Kind: id.Kind}
}

// sendWatched sends a request, and names the MutatingAdmissionPolicies that ran on it.
func (a *actor) sendWatched(ctx context.Context, target api.Target, send func() api.Reply) (api.Reply, []result.Rule, error) {
	policies := admission.PoliciesCovering(a.member, target.Kind.GroupResource())
	if len(policies) == 0 {
		return send(), nil, nil
	}
	metrics := func() ([]byte, error) {
		return a.member.client.Typed.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	}
	// The proof that they are in force sends requests of its own.
	if err := a.member.Enforce(ctx); err != nil {
		return api.Reply{}, nil, err
	}
	before, err := metrics()
	if err != nil {
		return api.Reply{}, nil, err
	}
	reply := send()
	after, err := metrics()
	if err != nil {
		return reply, nil, err
	}
	rules, err := admission.Invoked(policies, before, after)
	return reply, rules, err
}

// noteMutation keeps what only the time of a request can tell.
func (a *actor) noteMutation(request *result.Request, reply api.Reply, by []result.Rule) {
	if request.Verdict != result.Admitted {
		return
	}
	request.MutatedBy = append(request.MutatedBy, by...)
	var stored metav1.TypeMeta
	// The answer to a write to a subresource is of another kind.
	if a.baselines != nil && json.Unmarshal(reply.Stored, &stored) == nil && stored.Kind == request.Object.Kind {
		a.baselines[request.Cluster].written[request.Object] = reply.Stored
	}
}

// addMutations names the rules behind each request's mutations, and adds what else policies changed.
func (e *Engine) addMutations(ctx context.Context, observation *result.Observation) error {
	works, err := admission.Works(e.members[0])
	if err != nil {
		return err
	}
	for i, m := range e.members {
		mutators, err := admission.Mutators(m)
		if err != nil {
			return err
		}
		cluster, before := &observation.Clusters[i], e.latest.baselines[m.Name()]
		for _, work := range works {
			if work.Member == m.Name() {
				if err := e.addCopy(ctx, observation, m, work, mutators); err != nil {
					return err
				}
			}
		}
		mutators = slices.DeleteFunc(mutators, func(by admission.Mutator) bool { return by.Revision <= before.revision })
		for j := range observation.Requests {
			request := &observation.Requests[j]
			if request.Cluster != m.Name() || request.Verdict != result.Admitted {
				continue
			}
			// An object that the API server names has no name yet when it is mutated.
			sent := request.Object
			if request.GenerateName != "" {
				sent.Name = ""
			}
			rules := admission.RulesOf(mutators, func(by admission.Mutator) bool { return !by.Existing && by.Object == sent })
			request.MutatedBy = slices.Concat(request.MutatedBy, rules)
		}
		inPlace, err := mutatedInPlace(ctx, m, before, mutators)
		if err != nil {
			return err
		}
		cluster.Mutated = append(cluster.Mutated, inPlace...)
	}
	return nil
}

// addCopy adds what overrides, and then the member's own admission, made of a template.
func (e *Engine) addCopy(ctx context.Context, o *result.Observation, m member, work admission.Work, mutators []admission.Mutator) error {
	cluster := o.Cluster(m.Name())
	kind, known := e.members[0].client.Known(groupKind(work.Object))
	if !known {
		return nil
	}
	if len(work.Overrides) > 0 {
		var share *int
		for _, p := range o.Propagations {
			at := slices.IndexFunc(p.Scheduled, func(c result.Copy) bool { return c.Cluster == m.Name() })
			if p.Object == work.Object && at >= 0 {
				share = p.Scheduled[at].Replicas
			}
		}
		changes := work.Overridden(storedForm(e.members[0], kind, work.Object), share)
		cluster.Mutated = append(cluster.Mutated,
			result.Mutated{Object: work.Object, Stage: result.StageOverride, By: work.Overrides, Mutations: changes})
	}
	rules := admission.RulesOf(mutators, func(by admission.Mutator) bool { return !by.Existing && by.Object == work.Object })
	if len(rules)+len(admission.PoliciesCovering(m, kind.GroupResource())) == 0 {
		return nil
	}
	// The journal keeps no managed fields.
	stored, err := m.client.Get(ctx, api.Target{Kind: kind, ID: work.Object})
	if changes := work.Admitted(stored); len(changes) > 0 {
		cluster.Mutated = append(cluster.Mutated, result.Mutated{Object: work.Object, Stage: result.StageMember, By: rules, Mutations: changes})
	}
	return err
}

// mutatedInPlace lists the objects that Kyverno's background controller changed during the step.
func mutatedInPlace(ctx context.Context, m member, before baseline, mutators []admission.Mutator) ([]result.Mutated, error) {
	var all []result.Mutated
	seen := map[result.ObjectID]bool{}
	for _, mutator := range mutators {
		id := mutator.Object
		if !mutator.Existing || seen[id] {
			continue
		}
		seen[id] = true
		kind, err := m.client.KindSpelt(ctx, id.Kind+"."+id.Group)
		if err != nil {
			return nil, err
		}
		old := before.written[id]
		if object, existed := before.objects[id]; old == nil && existed {
			old, _ = json.Marshal(object) // It was decoded from the store.
		}
		changes := admission.Changes(id.Kind, old, storedForm(m, kind, id))
		if old == nil || len(changes) > 0 {
			rules := admission.RulesOf(mutators, func(by admission.Mutator) bool { return by.Existing && by.Object == id })
			all = append(all, result.Mutated{Object: id, Stage: result.StageExisting, By: rules, Mutations: changes})
		}
	}
	slices.SortFunc(all, func(a, b result.Mutated) int { return strings.Compare(a.Object.String(), b.Object.String()) })
	return all, nil
}

func storedForm(m member, kind api.Kind, id result.ObjectID) []byte {
	for _, object := range m.Objects(kind.GroupResource()) {
		if object.GetNamespace() == id.Namespace && object.GetName() == id.Name {
			content, _ := json.Marshal(object) // It was decoded from the store.
			return content
		}
	}
	return nil
}
