package main

import (
	"fmt"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/embedded"
)

func (a *app) provider(name string) (clusters.Provider, error) {
	store, err := a.store()
	if err != nil {
		return nil, err
	}
	if name != "embedded" {
		return nil, usageError(fmt.Errorf("--provider %s: the provider is embedded", name))
	}
	return embedded.New(store), nil
}
