package kyverno

import (
	"context"
	"fmt"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/internal/kyvernoapi"
)

// lastScan is an annotation of the reports that a scan writes.
const lastScan = "audit.kyverno.io/last-scan-time"

// scan returns once Kyverno has reported on every request, and on every object as it is now.
func (k *instance) scan(ctx context.Context) (err error) {
	j, policies := k.cluster.Journal, k.policies()
	k.admission.Doubt()
	activity := j.Activity().Any
	if activity == k.scanned || len(policies) == 0 {
		return k.rest(ctx)
	}
	k.recording.Store(true)
	if k.cluster.Program(components.KyvernoReportsController) == nil {
		// Gathering EphemeralReports into PolicyReports takes up to 20 s of timers, and of two
		// results from the same second keeps either. It is left to runs that a person will look at.
		_, err := k.launch(ctx, components.KyvernoReportsController, fmt.Sprintf("--aggregateReports=%t", k.spec.Events), "--maxBackgroundReports="+unlimited)
		if err != nil {
			return err
		}
	}
	scanned := func(entry *journal.Entry) bool {
		return entry.Object().GetAnnotations()[lastScan] != ""
	}
	if err := k.deleteReports(ctx, scanned); err != nil {
		return err
	}
	if err := k.rest(ctx); err != nil {
		return err
	}
	// A changed object is scanned 30 s later, but all are scanned at once when any policy is stored.
	if err := j.Touch(ctx, j.Entry(policies[0].Key)); err != nil {
		return err
	}
	k.scanned = activity
	return k.rest(ctx)
}

// deleteReports waits for the reports that are being written, and deletes those that match.
func (k *instance) deleteReports(ctx context.Context, matches func(*journal.Entry) bool) error {
	if err := k.rest(ctx); err != nil {
		return err
	}
	var writes []journal.Write
	for _, resource := range kyvernoapi.Reports {
		for _, entry := range k.cluster.Journal.Entries(journal.ResourceOf(resource)) {
			if matches(entry) {
				writes = append(writes, journal.Write{Key: entry.Key})
			}
		}
	}
	return k.cluster.Journal.Write(ctx, writes...)
}

// dropReports does for reports what a reset does for everything else.
func (k *instance) dropReports(ctx context.Context) error {
	if k.recording.Load() {
		k.admission.Doubt()
	}
	return k.deleteReports(ctx, func(*journal.Entry) bool { return true })
}
