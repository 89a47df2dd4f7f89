package karmada

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/journal"
)

type stored interface{ base() *object }

// store reads Karmada's objects from the control plane's journal, and decodes each revision once.
type store struct {
	journal *journal.Journal
	// versions has, by resource, the API version in which Karmada watches it, and so selects it.
	versions sync.Map

	mu      sync.Mutex
	decoded map[journal.Resource]map[*journal.Entry]stored
}

// list returns objects in the order of their keys, without the private ones.
func list[T any, P interface {
	*T
	stored
}](s *store, resources ...journal.Resource) []P {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []P
	for _, resource := range resources {
		decoded := map[*journal.Entry]stored{}
		for _, entry := range s.journal.Entries(resource) {
			if strings.Contains(entry.Key, journal.Private) {
				continue
			}
			item, known := s.decoded[resource][entry].(P)
			if !known {
				item = new(T)
				// A field of another type, in another version, stays zero and spoils no other.
				_ = json.Unmarshal(entry.Value, item)
				item.base().entry = entry
			}
			decoded[entry], all = item, append(all, item)
		}
		s.decoded[resource] = decoded
	}
	slices.SortFunc(all, func(a, b P) int { return cmp.Compare(a.base().entry.Key, b.base().entry.Key) })
	return all
}

func (s *store) policies() []*policy      { return list[policy](s, policies, clusterPolicies) }
func (s *store) taintPolicies() []*object { return list[object](s, taintPolicies) }
func (s *store) bindings() []*binding     { return list[binding](s, bindings, clusterBindings) }
func (s *store) works() []*work           { return list[work](s, works) }
func (s *store) clusters() []*registration {
	return list[registration](s, registrations)
}

func (s *store) cluster(name string) *registration {
	for _, c := range s.clusters() {
		if c.Name == name {
			return c
		}
	}
	return nil
}

func (s *store) binding(key string) *binding {
	for _, b := range s.bindings() {
		if b.key() == key {
			return b
		}
	}
	return nil
}

// chain is the control plane's objects, indexed for following one from its policy to its Works.
type chain struct {
	policies []*policy
	// templates are those that changed since the baseline, which a claim does too.
	templates []template
	bindings  []*binding
	works     []*work

	templateOf map[clusters.Ref]template
	bindingOf  map[clusters.Ref]*binding
	bindingAt  map[string]*binding
	// worksOf has an object's Works by member.
	worksOf map[clusters.Ref]map[string]*work
}

func (s *store) chain() *chain {
	c := &chain{
		policies: s.policies(), bindings: s.bindings(), works: s.works(),
		templateOf: map[clusters.Ref]template{}, bindingOf: map[clusters.Ref]*binding{}, bindingAt: map[string]*binding{},
		worksOf: map[clusters.Ref]map[string]*work{},
	}
	for _, entry := range s.journal.Changed() {
		if t, ok := s.templateOf(entry); ok {
			c.templates, c.templateOf[t.ref] = append(c.templates, t), t
		}
	}
	for _, b := range c.bindings {
		c.bindingOf[b.Spec.Resource.Ref], c.bindingAt[b.key()] = b, b
	}
	for _, w := range c.works {
		for _, manifest := range w.Spec.Workload.Manifests {
			if c.worksOf[manifest.ref()] == nil {
				c.worksOf[manifest.ref()] = map[string]*work{}
			}
			c.worksOf[manifest.ref()][w.member()] = w
		}
	}
	return c
}

// claimOf returns the policy that has claimed the object, if it exists and still selects it.
func (c *chain) claimOf(t template) *policy {
	claim := claimant(t)
	if i := slices.IndexFunc(c.policies, func(p *policy) bool { return p.ref() == claim && p.selects(t) }); i >= 0 {
		return c.policies[i]
	}
	return nil
}

func (s *store) templateOf(entry *journal.Entry) (template, bool) {
	if strings.Contains(string(entry.Resource), "karmada.io/") {
		return template{}, false
	}
	t := template{Object: entry.Object(), resource: entry.Resource}
	typed, ok := t.Object.(runtime.Object)
	if !ok {
		return t, false
	}
	kinds, _, err := scheme.Scheme.ObjectKinds(typed)
	if err != nil {
		return t, false
	}
	t.ref = clusters.Ref{APIVersion: kinds[0].GroupVersion().String(), Kind: kinds[0].Kind, Namespace: t.GetNamespace(), Name: t.GetName()}
	if watched, ok := s.versions.Load(entry.Resource); ok {
		t.ref.APIVersion = watched.(string)
	}
	return t, true
}

// requeue raises an object's generation, which is all that Karmada's controllers listen for, so
// that one that failed on it tries again now and not after its backoff.
func (s *store) requeue(ctx context.Context, o *object) error {
	content, err := o.content()
	if err != nil {
		return err
	}
	content.SetGeneration(o.Generation + 1)
	value, err := content.MarshalJSON()
	if err != nil {
		return err
	}
	return s.journal.Replace(ctx, o.entry, value)
}
