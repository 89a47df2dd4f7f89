package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/assume"
	"github.com/landfall/landfall/internal/engine/api"
)

// located is an object of one cluster.
type located struct {
	cluster string
	id      result.ObjectID
}

// assumptions is what a scenario defines, and what has been assumed in it.
type assumptions struct {
	defined map[located]bool
	// provided has the keys of each stand-in or, for that of a CRD, its versions.
	provided map[located][]string
	made     map[clusters.Assumption][]result.ObjectID
}

func newAssumptions() assumptions {
	return assumptions{defined: map[located]bool{}, provided: map[located][]string{}, made: map[clusters.Assumption][]result.ObjectID{}}
}

// Foresee says which steps are to come, so that nothing is assumed that a later one defines,
// and nothing shows a later Secret's value.
func (e *Engine) Foresee(steps []scenario.Step) {
	e.secrets.Foresee(steps)
	for _, step := range steps {
		apply, _ := step.Action.(scenario.Apply)
		e.assumed.define(step.Cluster, step.Namespace, apply.Objects)
	}
}

// Assumed lists the assumptions that have made a difference since the last reset.
func (e *Engine) Assumed() []result.Assumption {
	var all []result.Assumption
	for _, assumption := range clusters.Assumptions() {
		objects, made := e.assumed.made[assumption]
		if made {
			all = append(all, result.Assumption{Name: string(assumption), Objects: slices.Clone(objects)})
		}
	}
	return all
}

func (a assumptions) define(cluster, namespace string, objects []scenario.Object) {
	for _, object := range objects {
		for _, id := range assume.Defines(object.Unstructured, namespace) {
			a.defined[located{cluster, id}] = true
		}
	}
}

// isDefined counts the control plane for a member: whether an object gets there is Karmada's to say.
func (a assumptions) isDefined(cluster string, id result.ObjectID) bool {
	anywhere := id
	anywhere.Namespace = ""
	return slices.ContainsFunc([]string{cluster, clusters.ControlPlane}, func(name string) bool {
		return a.defined[located{name, id}] || a.defined[located{name, anywhere}]
	})
}

func (a assumptions) note(assumption clusters.Assumption, ids ...result.ObjectID) {
	made := a.made[assumption]
	for _, id := range ids {
		if !slices.Contains(made, id) {
			made = append(made, id)
		}
	}
	a.made[assumption] = made
}

func (e *Engine) isHub(m member) bool { return len(e.members) > 1 && m.Name() == clusters.ControlPlane }

// provideFor makes what an object needs before it is sent, so that its Pods keep their turn.
func (p applier) provideFor(ctx context.Context, object scenario.Object) error {
	e, namespace := p.engine, p.namespaceOf(object)
	kind, err := p.provideKind(ctx, object.GroupVersionKind())
	if err != nil || kind.Resource == "" {
		return err
	}
	if kind.Namespaced && e.topology.Assumes(clusters.AssumeNamespaces) {
		need := assume.Need{ID: assume.NamespaceID(namespace)}
		if !p.member.Existed(need.Resource(), "", namespace) {
			err = p.sendEarly(ctx, need.ID, clusters.AssumeNamespaces)
		}
		if err == nil {
			_, err = e.provide(ctx, p.member, need)
		}
		if err != nil {
			return err
		}
	}
	needs := assume.NeedsOf(object.Unstructured, namespace)
	if !e.isHub(p.member) {
		_, err = e.provide(ctx, p.member, needs...)
		return err
	}
	// The rest waits until it is known which members get the object. A claim would not look again.
	needs = slices.DeleteFunc(needs, func(need assume.Need) bool { return need.Assumption() != clusters.AssumeStorageClass })
	return inOrder(ctx, e.members[1:], func(ctx context.Context, m member) error {
		_, err := e.provide(ctx, m, needs...)
		return err
	})
}

// provide stores a stand-in for each need that is assumed, and reports whether there was any.
func (e *Engine) provide(ctx context.Context, m member, needs ...assume.Need) (stored bool, err error) {
	for _, need := range needs {
		at := located{m.Name(), need.ID}
		keys, ours := e.assumed.provided[at]
		need.Keys = slices.Compact(slices.Sorted(slices.Values(slices.Concat(keys, need.Keys))))
		if ours && (len(need.Keys) == len(keys) || e.sent[m.Name()][need.ID]) || !ours && !e.mayAssume(m, need) {
			continue
		}
		err = m.Store(ctx, need.Resource(), need.StandIn())
		if err != nil {
			return stored, err
		}
		stored, e.assumed.provided[at] = true, need.Keys
		e.assumed.note(need.Assumption(), need.ID)
	}
	return stored, nil
}

// mayAssume says no to what has ever existed: a step that deletes a Secret wants to see it missing.
func (e *Engine) mayAssume(m member, need assume.Need) bool {
	if !e.topology.Assumes(need.Assumption()) || !need.Possible() || e.assumed.isDefined(m.Name(), need.ID) {
		return false
	}
	id, resource := need.ID, need.Resource()
	if id.Namespace != "" && !m.Existed(corev1.Resource("namespaces"), "", id.Namespace) {
		return false
	}
	if id == assume.DefaultClass {
		for _, class := range m.Objects(resource) {
			if assume.IsDefaultClass(class.GetAnnotations()) {
				return false
			}
		}
	}
	return !m.Existed(resource, id.Namespace, id.Name) && !e.members[0].Existed(resource, id.Namespace, id.Name)
}

// provideForPods sees to what only the stored objects show: what a patch or a policy added, and what
// Karmada delivered.
func (e *Engine) provideForPods(ctx context.Context, m member, state clusters.State) (bool, error) {
	if !e.topology.Assumes(clusters.AssumeReferences) && !e.topology.Assumes(clusters.AssumeStorageClass) {
		return false, nil
	}
	var needs []assume.Need
	for _, pod := range state.Pods {
		needs = append(needs, assume.NeedsOfPod(pod)...)
	}
	for _, object := range state.Workloads {
		if state.Refusals[object.GetUID()] == "" {
			continue
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return false, err
		}
		// Every workload that makes Pods has its template where a Deployment does.
		content["apiVersion"], content["kind"] = "apps/v1", "Deployment"
		needs = append(needs, assume.NeedsOf(&unstructured.Unstructured{Object: content}, object.GetNamespace())...)
	}
	return e.provide(ctx, m, needs...)
}

// provideKind returns the kind with no resource if the cluster does not serve it even then.
func (p applier) provideKind(ctx context.Context, gvk schema.GroupVersionKind) (api.Kind, error) {
	find := func() (api.Kind, error) {
		err := p.member.Enforce(ctx)
		if err != nil {
			return api.Kind{}, err
		}
		kind, err := p.member.client.KindFor(ctx, gvk)
		if errors.As(err, new(*api.UnknownKindError)) {
			return api.Kind{}, nil
		}
		return kind, err
	}
	e, id := p.engine, assume.KindID(gvk.GroupKind())
	kind, err := find()
	if err != nil || kind.Resource != "" || !e.topology.Assumes(clusters.AssumeKinds) || !assume.IsCustom(gvk.Group) {
		return kind, err
	}
	err = p.sendEarly(ctx, id, clusters.AssumeKinds)
	if err != nil {
		return kind, err
	}
	targets := []member{p.member}
	if e.isHub(p.member) {
		targets = e.members
	}
	err = inOrder(ctx, targets, func(ctx context.Context, m member) error { return e.defineKind(ctx, m, gvk) })
	if err != nil {
		return kind, err
	}
	return find()
}

var definitions = api.Kind{
	GroupVersionKind: schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: definitionKind},
	Resource:         "customresourcedefinitions",
}

const definitionKind = "CustomResourceDefinition"

func (e *Engine) defineKind(ctx context.Context, m member, gvk schema.GroupVersionKind) error {
	at := located{m.Name(), assume.KindID(gvk.GroupKind())}
	versions, ours := e.assumed.provided[at]
	versions = append(slices.Clone(versions), gvk.Version)
	definition := assume.Definition(gvk.GroupKind(), assume.Plural(gvk.Kind), versions)
	if !ours && (e.assumed.isDefined(m.Name(), at.id) || m.Existed(definitions.GroupResource(), "", definition.GetName())) {
		return nil
	}
	target := api.TargetOf(definitions, "", definition.GetName())
	reply := api.Writer{Client: m.client}.Apply(ctx, target, definition)
	if reply.Err != nil && ctx.Err() == nil {
		return &InputError{Message: fmt.Sprintf("the kind %s cannot be assumed, as the cluster refuses its CRD: %v", gvk.Kind, reply.Err)}
	}
	e.assumed.provided[at] = versions
	e.assumed.note(clusters.AssumeKinds, target.ID)
	e.customKinds.note(definition)
	return reply.Err
}
