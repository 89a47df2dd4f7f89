package kyverno

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// rediscover makes Kyverno read the API server's discovery again after a CRD has changed. It did
// when it saw the change, but the new kind may not have been listed by then. A policy that was
// waiting for the kind is then tried again at once, and not after its backoff.
func (k *instance) rediscover(ctx context.Context) error {
	j := k.cluster.Journal
	edited := j.Edited(journal.Definitions)
	if edited == k.definitions {
		return nil
	}
	// These two map kinds to resources once, and are started again when they are next needed.
	k.cluster.Program(components.KyvernoBackgroundController).Stop()
	k.cluster.Program(components.KyvernoReportsController).Stop()
	smallest := slices.MinFunc(j.Entries(journal.Definitions), func(a, b *journal.Entry) int { return len(a.Value) - len(b.Value) })
	if err := errors.Join(j.Touch(ctx, smallest), k.rest(ctx)); err != nil {
		return err
	}
	for _, policy := range k.policies() {
		if err := j.Touch(ctx, policy); err != nil {
			return err
		}
	}
	k.definitions = edited
	return nil
}

// schemaIndex is the API server's list of OpenAPI schemas, and the last change of a CRD before it was asked for.
type schemaIndex struct {
	text        string
	definitions int64
}

// awaitSchemas waits for the schemas of the scenario's own CRDs, if a MutatingPolicy needs them to
// merge an ApplyConfiguration. Kyverno looks for new ones every five seconds, and nothing prompts it.
func (k *instance) awaitSchemas(ctx context.Context) error {
	var groups []string
	for _, policy := range k.policies() {
		if !bytes.Contains(policy.Value, []byte(`"ApplyConfiguration"`)) {
			continue
		}
		for _, entry := range k.cluster.Journal.Changed() {
			_, group, _ := strings.Cut(strings.TrimPrefix(entry.Key, journal.Definitions.Key("", "")), ".")
			if entry.Resource == journal.Definitions && bytes.Contains(policy.Value, []byte(`"`+group+`"`)) {
				groups = append(groups, group)
			}
		}
	}
	if len(groups) == 0 {
		return nil
	}
	err := k.cluster.Until(ctx, control.YetTo(k.admission.Name, "read the schemas of %s", strings.Join(groups, ", ")), func() bool {
		index := k.schemas.Load()
		missing := func(group string) bool { return !strings.Contains(index.text, `"apis/`+group+`/`) }
		return index != nil && index.definitions >= k.definitions && !slices.ContainsFunc(groups, missing)
	})
	if err != nil {
		return err
	}
	return control.Rest(ctx, k.admission)
}
