package fleet

import (
	"context"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/karmada"
	"github.com/landfall/landfall/clusters/internal/kyverno"
)

// makers each fetch an add-on's programs and return it, or nil if the spec has no use for it.
var makers = []func(context.Context, *components.Store, clusters.Spec) (control.Addon, error){karmada.New, kyverno.New}

// Addons fetches the programs of the add-ons that the spec asks for. It starts nothing.
func Addons(ctx context.Context, store *components.Store, spec clusters.Spec) ([]control.Addon, error) {
	var addons []control.Addon
	for _, maker := range makers {
		addon, err := maker(ctx, store, spec)
		if err != nil {
			return nil, err
		}
		if addon != nil {
			addons = append(addons, addon)
		}
	}
	return addons, nil
}
