package control

import (
	"context"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// webhookBarrier keeps a webhook that is never called: its match condition fails to evaluate for
// one private name, with the nonce in the error. Its configuration sorts before any other.
func (c *Cluster) webhookBarrier(resource journal.Resource, build func(admissionv1.ValidatingWebhook) storable) *Barrier {
	name := private + "-" + string(resource)
	return &Barrier{Resources: []journal.Resource{resource}, Prove: func(ctx context.Context, count int) error {
		nonce := fmt.Sprintf("%s-%d-x", name, count)
		canary := build(admissionv1.ValidatingWebhook{
			Name: "canary.landfall.test", ClientConfig: admissionv1.WebhookClientConfig{URL: new("https://127.0.0.1:1")},
			Rules: []admissionv1.RuleWithOperations{canaryRule, reviewRule}, AdmissionReviewVersions: []string{"v1"},
			SideEffects:     new(admissionv1.SideEffectClassNone),
			MatchConditions: []admissionv1.MatchCondition{failing(name, nonce)},
		})
		canary.SetName("0-" + private)
		canary.SetUID(types.UID(name))
		value, err := journal.Encode(canary)
		if err != nil {
			return err
		}
		if err := c.Journal.Write(ctx, journal.Write{Key: resource.Key("", canary.GetName()), Value: value}); err != nil {
			return err
		}
		return Poll(ctx, c.ServerWait(string(resource)), func() (bool, error) { return c.provokes(ctx, name, nonce), nil })
	}}
}

// failing is a match condition that fails to evaluate for objects of one name, and holds for no other.
func failing(name, nonce string) admissionv1.MatchCondition {
	return admissionv1.MatchCondition{Name: "canary", Expression: fmt.Sprintf("object.metadata.?name == optional.of(%q) && object.metadata[%q] == 1", name, nonce)}
}

var reviewRule = admissionv1.RuleWithOperations{
	Operations: []admissionv1.OperationType{admissionv1.Create},
	Rule:       admissionv1.Rule{APIGroups: []string{authenticationv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"tokenreviews"}},
}

// provokes reports whether a request for the name is refused with the nonce. An admission policy
// that refuses everything comes before the webhooks, but never sees a TokenReview.
func (c *Cluster) provokes(ctx context.Context, name, nonce string) bool {
	meta, dryRun := metav1.ObjectMeta{Name: name}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	template := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "canary", Image: "canary:1"}}}}
	_, err := c.Client.CoreV1().PodTemplates(private).Create(ctx, &corev1.PodTemplate{ObjectMeta: meta, Template: template}, dryRun)
	if err != nil && strings.Contains(err.Error(), "denied") {
		_, err = c.Client.AuthenticationV1().TokenReviews().Create(ctx, &authenticationv1.TokenReview{ObjectMeta: meta, Spec: authenticationv1.TokenReviewSpec{Token: private}}, dryRun)
	}
	return err != nil && strings.Contains(err.Error(), nonce)
}

func validatingWebhookCanary(hook admissionv1.ValidatingWebhook) storable {
	return &admissionv1.ValidatingWebhookConfiguration{Webhooks: []admissionv1.ValidatingWebhook{hook}}
}

func mutatingWebhookCanary(hook admissionv1.ValidatingWebhook) storable {
	return &admissionv1.MutatingWebhookConfiguration{Webhooks: []admissionv1.MutatingWebhook{{
		Name: hook.Name, ClientConfig: hook.ClientConfig, Rules: hook.Rules, AdmissionReviewVersions: hook.AdmissionReviewVersions,
		SideEffects: hook.SideEffects, MatchConditions: hook.MatchConditions,
	}}}
}
