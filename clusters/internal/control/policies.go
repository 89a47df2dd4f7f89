package control

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// canaryRule matches only the PodTemplate that [Cluster.DryRun] sends.
var canaryRule = admissionv1.RuleWithOperations{
	Operations: []admissionv1.OperationType{admissionv1.Create},
	Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"podtemplates"}},
}

var canaryNamespace = &metav1.LabelSelector{MatchLabels: map[string]string{"kubernetes.io/metadata.name": private}}

// The resources that configure admission beyond the API server's built-in plugins.
const (
	ValidatingPolicies journal.Resource = "validatingadmissionpolicies"
	ValidatingBindings journal.Resource = "validatingadmissionpolicybindings"
	MutatingPolicies   journal.Resource = "mutatingadmissionpolicies"
	MutatingBindings   journal.Resource = "mutatingadmissionpolicybindings"
	ValidatingWebhooks journal.Resource = "validatingwebhookconfigurations"
	MutatingWebhooks   journal.Resource = "mutatingwebhookconfigurations"
)

// passing is a canary that is removed once it has been heard, so that it slows no other request.
type passing struct {
	resource journal.Resource
	object   storable
}

func (c *Cluster) policyBarriers() []*Barrier {
	barrier := func(build func(name string) []passing, resources ...journal.Resource) *Barrier {
		return &Barrier{Resources: resources, Prove: func(ctx context.Context, nonce int) error {
			name := fmt.Sprintf("%s-%s-%d-x", private, resources[0][:strings.Index(string(resources[0]), "ing")+4], nonce)
			return c.hear(ctx, name, build(name))
		}}
	}
	return []*Barrier{
		c.webhookBarrier(MutatingWebhooks, mutatingWebhookCanary),
		c.webhookBarrier(ValidatingWebhooks, validatingWebhookCanary),
		barrier(validatingPolicyCanary, ValidatingPolicies, ValidatingBindings),
		barrier(mutatingPolicyCanary, MutatingPolicies, MutatingBindings),
	}
}

// Storable is a typed object that can be written straight to etcd.
type Storable = storable

// AddEngineBarrier is AddBarrier for a policy engine, which writes webhook configurations and
// admission policies: it is proved before those are.
func (c *Cluster) AddEngineBarrier(barrier *Barrier) {
	first := slices.IndexFunc(c.barriers, func(b *Barrier) bool { return slices.Contains(b.Resources, MutatingWebhooks) })
	c.barriers = slices.Insert(c.barriers, first, barrier)
}

func canaryMatch() *admissionv1.MatchResources {
	return &admissionv1.MatchResources{
		NamespaceSelector: canaryNamespace,
		ResourceRules:     []admissionv1.NamedRuleWithOperations{{RuleWithOperations: canaryRule}},
	}
}

// validatingPolicyCanary warns, since every warning is returned but only the first denial.
func validatingPolicyCanary(name string) []passing {
	meta := metav1.ObjectMeta{Name: name}
	return []passing{
		{ValidatingPolicies, &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: canaryMatch(), Validations: []admissionv1.Validation{{Expression: "false"}},
		}}},
		{ValidatingBindings, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Warn},
		}}},
	}
}

// mutatingPolicyCanary fails to evaluate, with its name in the error.
func mutatingPolicyCanary(name string) []passing {
	meta := metav1.ObjectMeta{Name: name}
	return []passing{
		{MutatingPolicies, &admissionv1.MutatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.MutatingAdmissionPolicySpec{
			MatchConstraints: canaryMatch(), ReinvocationPolicy: admissionv1.NeverReinvocationPolicy,
			MatchConditions: []admissionv1.MatchCondition{{Name: "canary", Expression: fmt.Sprintf("object.metadata[%q] == 1", name)}},
			Mutations:       []admissionv1.Mutation{{PatchType: admissionv1.PatchTypeJSONPatch, JSONPatch: &admissionv1.JSONPatch{Expression: "[]"}}},
		}}},
		{MutatingBindings, &admissionv1.MutatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.MutatingAdmissionPolicyBindingSpec{PolicyName: name}}},
	}
}

// hear stores the canaries, and waits for a dry run to mention their name. The API server
// reloads its admission policies once a second, so this can take that long.
func (c *Cluster) hear(ctx context.Context, name string, canaries []passing) error {
	var writes, removals []journal.Write
	for _, canary := range canaries {
		canary.object.SetUID(types.UID(name + "-" + string(canary.resource)))
		value, err := c.encodeAsServed(canary)
		if err != nil {
			return err
		}
		key := canary.resource.Key("", name)
		writes, removals = append(writes, journal.Write{Key: key, Value: value}), append(removals, journal.Write{Key: key})
	}
	if err := c.Journal.Write(ctx, writes...); err != nil {
		return err
	}
	err := Poll(ctx, c.ServerWait(string(canaries[0].resource)), func() (bool, error) {
		heard, err := c.DryRun(ctx, nil)
		return slices.ContainsFunc(append(heard, fmt.Sprint(err)), func(text string) bool { return strings.Contains(text, name) }), nil
	})
	if err != nil {
		return err
	}
	return c.Journal.Write(ctx, removals...)
}

// encodeAsServed writes JSON, which the API server reads from etcd as well. Mutating policies
// reached v1 in Kubernetes 1.36, with the same fields as before.
func (c *Cluster) encodeAsServed(canary passing) ([]byte, error) {
	version := admissionv1.SchemeGroupVersion
	kind := strings.TrimPrefix(fmt.Sprintf("%T", canary.object), "*v1.")
	if minor := c.Run.Kubernetes.Minor(); strings.HasPrefix(kind, "MutatingAdmissionPolicy") && minor < 36 {
		version.Version = "v1alpha1"
	}
	var object runtime.Object = canary.object
	object.GetObjectKind().SetGroupVersionKind(version.WithKind(kind))
	return json.Marshal(object)
}
