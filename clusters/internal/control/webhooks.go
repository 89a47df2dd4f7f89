package control

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters/internal/journal"
)

const (
	validatingWebhooks journal.Resource = "validatingwebhookconfigurations"
	mutatingWebhooks   journal.Resource = "mutatingwebhookconfigurations"
)

func creating(group, resource string) admissionv1.RuleWithOperations {
	return admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: []string{resource}},
	}
}

var templateRule, reviewRule = creating(corev1.GroupName, "podtemplates"), creating(authenticationv1.GroupName, "tokenreviews")

// webhookBarrier keeps a webhook that is never called: its match condition is false for every name
// but the probe's, and for that it fails to evaluate, with the nonce in the error.
func (c *Cluster) webhookBarrier(resource journal.Resource) *Barrier {
	probe := private + "-" + string(resource)
	// Programs that start side by side each prove their webhooks.
	var mu sync.Mutex
	var heard string
	return &Barrier{Resources: []journal.Resource{resource}, Prove: func(ctx context.Context, _ int) error {
		mu.Lock()
		defer mu.Unlock()
		// This also sees the configurations that the journal has been told to ignore.
		var revisions []int64
		for _, entry := range c.Journal.Entries(resource) {
			if !strings.Contains(entry.Key, private) {
				revisions = append(revisions, entry.Revision)
			}
		}
		slices.Sort(revisions)
		// The last edit tells of a configuration that has come and gone.
		stored := fmt.Sprint(revisions, c.Journal.Edited(resource))
		if stored == heard {
			return nil
		}
		nonce := fmt.Sprintf("%s-%d-x", probe, c.Journal.Mark(resource).Revision)
		canary := webhookCanary(resource, fmt.Sprintf("object.metadata.?name == optional.of(%q) && object.metadata[%q] == 1", probe, nonce))
		value, err := journal.Encode(canary)
		if err != nil {
			return err
		}
		store := []journal.Write{{Key: resource.Key("", canary.GetName()), Value: value}}
		err = c.Prove(ctx, Canary{Wait: c.ServerWait(string(resource)), Store: store, Probe: func() bool {
			_, answer := c.offer(ctx, probe, nil)
			if strings.Contains(answer, "denied") {
				// An admission policy that refuses everything comes before the webhooks, but sees no TokenReview.
				review := &authenticationv1.TokenReview{ObjectMeta: metav1.ObjectMeta{Name: probe}, Spec: authenticationv1.TokenReviewSpec{Token: private}}
				_, err := c.Client.AuthenticationV1().TokenReviews().Create(ctx, review, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
				answer = fmt.Sprint(err)
			}
			return strings.Contains(answer, nonce)
		}})
		if err == nil {
			heard = stored
		}
		return err
	}}
}

// ProveWebhooks returns once the API server uses the webhook configurations that the journal has.
func (c *Cluster) ProveWebhooks(ctx context.Context) error {
	for _, barrier := range c.webhooks {
		if err := barrier.Prove(ctx, 0); err != nil {
			return err
		}
	}
	return nil
}

func webhookCanary(resource journal.Resource, condition string) Storable {
	// Mutating webhooks take their turns by name.
	meta := metav1.ObjectMeta{Name: "0-" + private, UID: types.UID(private + "-" + resource)}
	hook := admissionv1.ValidatingWebhook{
		Name: "canary.landfall.test", ClientConfig: admissionv1.WebhookClientConfig{URL: new("https://canary.invalid")},
		Rules: []admissionv1.RuleWithOperations{templateRule, reviewRule}, AdmissionReviewVersions: []string{"v1"},
		SideEffects: new(admissionv1.SideEffectClassNone), MatchConditions: []admissionv1.MatchCondition{{Name: "canary", Expression: condition}},
	}
	if resource == validatingWebhooks {
		return &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []admissionv1.ValidatingWebhook{hook}}
	}
	return &admissionv1.MutatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []admissionv1.MutatingWebhook{{
		Name: hook.Name, ClientConfig: hook.ClientConfig, Rules: hook.Rules, AdmissionReviewVersions: hook.AdmissionReviewVersions,
		SideEffects: hook.SideEffects, MatchConditions: hook.MatchConditions,
	}}}
}
