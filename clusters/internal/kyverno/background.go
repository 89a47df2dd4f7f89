package kyverno

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/internal/kyvernoapi"
)

const (
	updateRequests journal.Resource = "kyverno.io/updaterequests"
	// mostRetries is how often the background controller tries an UpdateRequest again.
	mostRetries = 10
)

// policies returns the stored policies that Kyverno acts or reports on.
func (k *instance) policies() (entries []*journal.Entry) {
	for _, resource := range kyvernoapi.Policies {
		entries = append(entries, k.cluster.Journal.Entries(journal.ResourceOf(resource))...)
	}
	return slices.DeleteFunc(entries, func(entry *journal.Entry) bool { return strings.Contains(entry.Key, journal.Private) })
}

// startBackground starts the background controller once a stored policy has work for it.
func (k *instance) startBackground(ctx context.Context) error {
	needed := func(entry *journal.Entry) bool {
		policy, ok := entry.Object().(*unstructured.Unstructured)
		return ok && kyvernoapi.ActsInBackground(policy)
	}
	if k.cluster.Program(components.KyvernoBackgroundController) != nil || !slices.ContainsFunc(k.policies(), needed) {
		return nil
	}
	_, err := k.launch(ctx, components.KyvernoBackgroundController, "--controllerRuntimeMetricsAddress=0", "--maxBackgroundReports="+unlimited)
	return err
}

// finishBackground returns once every object is generated or mutated, or Kyverno has given up.
func (k *instance) finishBackground(ctx context.Context) error {
	background := k.cluster.Program(components.KyvernoBackgroundController)
	if background == nil {
		return nil
	}
	for prodded := true; prodded; {
		k.admission.Doubt()
		if err := control.Rest(ctx, k.admission, background); err != nil {
			return err
		}
		// A request that is still there waits out a backoff, which no goroutine shows.
		prodded = false
		for _, entry := range k.cluster.Journal.Entries(updateRequests) {
			if k.retries[entry.Key]++; k.retries[entry.Key] > mostRetries {
				continue
			}
			if err := k.cluster.Journal.Touch(ctx, entry); err != nil {
				return err
			}
			prodded = true
		}
	}
	return nil
}
