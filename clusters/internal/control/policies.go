package control

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/internal/builtin"
)

func (c *Cluster) policyBarriers() []*Barrier {
	c.webhooks = []*Barrier{c.webhookBarrier(mutatingWebhooks), c.webhookBarrier(validatingWebhooks)}
	barriers := slices.Clone(c.webhooks)
	for _, kind := range []string{mutatingPolicy, validatingPolicy} {
		prefix := strings.ToLower(strings.TrimSuffix(kind, "y"))
		b := &policyBarrier{cluster: c, kind: kind, policies: journal.Resource(prefix + "ies"), bindings: journal.Resource(prefix + "ybindings")}
		b.Barrier = Barrier{Resources: []journal.Resource{b.policies, b.bindings}, Prove: b.prove}
		barriers = append(barriers, &b.Barrier)
		if kind == mutatingPolicy {
			barriers = append(barriers, c.schemaBarrier(b))
		}
	}
	return barriers
}

// AddEngineBarrier makes Enforce prove a policy engine too. An engine writes webhook configurations
// and admission policies, so it is proved before those are.
func (c *Cluster) AddEngineBarrier(barrier *Barrier) {
	c.barriers = slices.Insert(c.barriers, slices.Index(c.barriers, c.webhooks[0]), barrier)
}

const (
	mutatingPolicy   = "MutatingAdmissionPolicy"
	validatingPolicy = "ValidatingAdmissionPolicy"
)

// policyBarrier covers one kind of admission policy, with its bindings and their parameters. The
// API server compiles policies once a second, so a change to one takes up to that long.
type policyBarrier struct {
	Barrier
	cluster            *Cluster
	kind               string
	policies, bindings journal.Resource
	// inForce identifies the bound policies that were last proved.
	inForce string
	// rebound is the last edit of a binding by then. A policy that has come and gone since leaves
	// inForce as it was, yet the API server may have compiled it.
	rebound int64
	// readers has the custom kinds of parameter that a canary policy reads.
	readers map[admissionv1.ParamKind]bool
}

// policySpec has what every version of both kinds of policy and binding shares.
type policySpec struct {
	ParamKind  *admissionv1.ParamKind
	PolicyName string
}

func specOf(entry *journal.Entry) policySpec {
	var object struct{ Spec policySpec }
	encoded, _ := json.Marshal(entry.Object()) // it was decoded a moment ago
	_ = json.Unmarshal(encoded, &object)
	return object.Spec
}

// bound identifies the policies that have a binding, and lists their kinds of parameter.
func (b *policyBarrier) bound() (string, map[admissionv1.ParamKind]bool) {
	var pairs []string
	params := map[admissionv1.ParamKind]bool{}
	for _, binding := range b.cluster.Journal.Entries(b.bindings) {
		policy := b.cluster.Journal.Entry(b.policies.Key("", specOf(binding).PolicyName))
		if policy == nil || strings.Contains(binding.Key, private) {
			continue
		}
		pairs = append(pairs, fmt.Sprint(binding.Key, binding.Revision, policy.Object().GetUID(), policy.Object().GetGeneration()))
		if kind := specOf(policy).ParamKind; kind != nil {
			params[*kind] = true
		}
	}
	slices.Sort(pairs)
	return strings.Join(pairs, "\n"), params
}

// proof is the canaries that one dry run has to mention.
type proof struct {
	Canary
	nonces []string
}

// prove stores a canary policy if the policies have changed, and a canary of each kind of
// parameter, and waits until a dry run trips over them all.
func (b *policyBarrier) prove(ctx context.Context, count int) error {
	c, probe := b.cluster, private+"-"+string(b.policies)
	rebound := c.Journal.Edited(b.bindings)
	inForce, params := b.bound()
	var p proof
	if inForce != b.inForce || rebound != b.rebound {
		nonce := fmt.Sprintf("%s-%d-x", probe, count)
		p.nonces, p.Store = []string{nonce}, b.canary(nonce, probe, fmt.Sprintf("%q", nonce), nil)
		p.Remove = b.removal(nonce)
	}
	b.Resources = []journal.Resource{b.policies, b.bindings, journal.Definitions}
	for kind := range b.readers {
		if !params[kind] {
			p.Store = append(p.Store, b.removal(readerName(kind))...)
		}
	}
	b.readers = maps.Clone(params)
	for kind := range params {
		if err := b.addParameter(&p, kind, probe, count); err != nil {
			return err
		}
	}
	p.Wait, p.Probe = c.ServerWait(string(b.policies)), func() bool {
		if len(p.nonces) == 0 {
			return true
		}
		warned, refusal := c.offer(ctx, probe, nil)
		return !slices.ContainsFunc(p.nonces, func(nonce string) bool { return !strings.Contains(warned+refusal, nonce) })
	}
	if err := c.Prove(ctx, p.Canary); err != nil {
		return err
	}
	b.inForce, b.rebound = inForce, rebound
	return nil
}

func readerName(kind admissionv1.ParamKind) string {
	return strings.ToLower(private + "-" + kind.Kind + "." + strings.ReplaceAll(kind.APIVersion, "/", "."))
}

// addParameter adds an empty object of the kind to the proof, and a policy that reads it.
func (b *policyBarrier) addParameter(p *proof, kind admissionv1.ParamKind, probe string, count int) error {
	served, err := b.cluster.Client.Discovery().ServerResourcesForGroupVersion(kind.APIVersion)
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	i := slices.IndexFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == kind.Kind && !strings.Contains(r.Name, "/") })
	if i < 0 {
		return nil
	}
	group := schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind).Group
	resource := journal.ResourceOf(schema.GroupResource{Group: group, Resource: served.APIResources[i].Name})
	nonce := fmt.Sprintf("%s-%d-x", readerName(kind), count)
	param := &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: kind.APIVersion, Kind: kind.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: probe, UID: types.UID(nonce)},
	}
	if served.APIResources[i].Namespaced {
		param.Namespace = private
	}
	if builtin.Scheme().IsGroupRegistered(group) {
		// Its reader stays for good. When the last policy that reads a built-in kind goes, the API
		// server stops that informer, and the next scenario's policy would read a dead cache.
		delete(b.readers, kind)
	}
	if b.cluster.Journal.Entry(b.policies.Key("", readerName(kind))) == nil {
		p.Store = append(p.Store, b.canary(readerName(kind), probe, "params.metadata.uid", param)...)
	}
	key := resource.Key(param.Namespace, param.Name)
	p.nonces, p.Store, p.Remove = append(p.nonces, nonce), append(p.Store, jsonWrite(key, param)), append(p.Remove, journal.Write{Key: key})
	b.Resources = append(b.Resources, resource)
	return nil
}

// canary is a policy and its binding. For the probe alone it fails to evaluate, with the value of
// the nonce, a CEL expression, in the error. A validating one only warns, since every warning is
// returned but only the first denial.
func (b *policyBarrier) canary(name, probe, nonce string, param *metav1.PartialObjectMetadata) []journal.Write {
	match := &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{ResourceNames: []string{probe}, RuleWithOperations: templateRule}}}
	conditions := []admissionv1.MatchCondition{{Name: "canary", Expression: "object.metadata[" + nonce + "] == 1"}}
	var kind *admissionv1.ParamKind
	var ref *admissionv1.ParamRef
	if param != nil {
		kind = &admissionv1.ParamKind{APIVersion: param.APIVersion, Kind: param.Kind}
		ref = &admissionv1.ParamRef{Name: param.Name, Namespace: param.Namespace, ParameterNotFoundAction: new(admissionv1.AllowAction)}
	}
	var policy, binding Storable
	version := admissionv1.SchemeGroupVersion
	if b.kind == validatingPolicy {
		policy = &admissionv1.ValidatingAdmissionPolicy{Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: match, MatchConditions: conditions, ParamKind: kind, Validations: []admissionv1.Validation{{Expression: "true"}},
		}}
		binding = &admissionv1.ValidatingAdmissionPolicyBinding{Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: name, ParamRef: ref, ValidationActions: []admissionv1.ValidationAction{admissionv1.Warn},
		}}
	} else {
		policy = &admissionv1.MutatingAdmissionPolicy{Spec: admissionv1.MutatingAdmissionPolicySpec{
			MatchConstraints: match, MatchConditions: conditions, ParamKind: kind, ReinvocationPolicy: admissionv1.NeverReinvocationPolicy,
			Mutations: []admissionv1.Mutation{{PatchType: admissionv1.PatchTypeJSONPatch, JSONPatch: &admissionv1.JSONPatch{Expression: "[]"}}},
		}}
		binding = &admissionv1.MutatingAdmissionPolicyBinding{Spec: admissionv1.MutatingAdmissionPolicyBindingSpec{PolicyName: name, ParamRef: ref}}
		if b.cluster.Run.Kubernetes.Minor() < 36 {
			version.Version = "v1alpha1" // with the same fields
		}
	}
	write := func(resource journal.Resource, object Storable, kind string) journal.Write {
		object.GetObjectKind().SetGroupVersionKind(version.WithKind(kind))
		object.SetName(name)
		object.SetUID(types.UID(name + "-" + kind))
		return jsonWrite(resource.Key("", name), object)
	}
	return []journal.Write{write(b.policies, policy, b.kind), write(b.bindings, binding, b.kind+"Binding")}
}

func (b *policyBarrier) removal(name string) []journal.Write {
	return []journal.Write{{Key: b.policies.Key("", name)}, {Key: b.bindings.Key("", name)}}
}

// jsonWrite uses JSON, which the API server reads from etcd for every kind and version.
func jsonWrite(key string, object Storable) journal.Write {
	value, _ := json.Marshal(object) // an API type always encodes
	return journal.Write{Key: key, Value: value}
}
