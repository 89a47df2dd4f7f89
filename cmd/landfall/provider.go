package main

import (
	"errors"
	"fmt"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/embedded"
	"github.com/landfall/landfall/clusters/kind"
	"github.com/landfall/landfall/reports"
)

func (a *app) provider(f *clusterFlags) (clusters.Provider, error) {
	store, err := a.store()
	if err != nil {
		return nil, err
	}
	switch {
	case f.provider == "kind":
		return kind.New(store, kind.Options{
			NodeImage: f.nodeImage, LoadImages: f.loadImages,
			// A Pod that never becomes ready must get its verdict before the step times out.
			Patience: f.timeout / 2,
			Notify:   func(message string) { _, _ = fmt.Fprintln(a.stderr, reports.Printable(message)) },
		}), nil
	case f.provider != "embedded":
		return nil, usageError(fmt.Errorf("--provider %s: the providers are embedded and kind", f.provider))
	case f.nodeImage != "" || len(f.loadImages) > 0:
		return nil, usageError(errors.New("--node-image and --load-image need --provider kind"))
	}
	return embedded.New(store), nil
}
