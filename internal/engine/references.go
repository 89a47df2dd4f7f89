package engine

import (
	"context"
	"errors"

	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/api"
	"github.com/landfall/landfall/internal/judge"
)

// resolve reports a kind that the cluster does not have as bad input.
func (e *Engine) resolve(ctx context.Context, cluster string, ref scenario.Ref, namespace string) (member, api.Target, error) {
	m, err := e.member(cluster)
	if err != nil {
		return m, api.Target{}, err
	}
	target, err := m.client.Resolve(ctx, ref, namespace)
	if unknown, ok := errors.AsType[*api.UnknownKindError](err); ok {
		err = &InputError{Source: ref.Source, Message: unknown.Error()}
	}
	return m, target, err
}

// referents looks up each object that the step's expectations name.
func (e *Engine) referents(ctx context.Context, step scenario.Step) (map[judge.Reference]judge.Referent, error) {
	referents := map[judge.Reference]judge.Referent{}
	for _, reference := range judge.References(step) {
		ref := scenario.Ref{Namespace: reference.Namespace, Kind: reference.Kind, Name: reference.Name}
		m, target, err := e.resolve(ctx, reference.Cluster, ref, step.Namespace)
		if input, bad := errors.AsType[*InputError](err); bad {
			referents[reference] = judge.Referent{Problem: input.Message}
			continue
		}
		if err != nil {
			return nil, err
		}
		referents[reference] = judge.Referent{ID: target.ID, Existed: e.existed(m, target)}
	}
	return referents, nil
}

func (e *Engine) existed(m member, target api.Target) bool {
	return e.sent[m.Name()][target.ID] || m.Existed(target.Kind.GroupResource(), target.ID.Namespace, target.ID.Name)
}

// policies has every name that a denial could give as its policy's.
func (e *Engine) policies() map[string]bool {
	names := map[string]bool{"PodSecurity": true, "LimitRange": true}
	for _, sent := range e.sent {
		for id := range sent {
			names[id.Name] = true
		}
	}
	return names
}
