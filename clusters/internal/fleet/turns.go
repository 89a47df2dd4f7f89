package fleet

import (
	"context"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/turns"
)

// turns has those of each cluster that has Pods.
func (f *Fleet) turns() (all []*turns.Turns) {
	for _, cluster := range f.clusters {
		if cluster.Turns != nil {
			all = append(all, cluster.Turns)
		}
	}
	return all
}

// steerable is an add-on that has choices of its own. It makes them when it is refreshed.
type steerable interface {
	Steer(ctx context.Context, choose func(clusters.Choice) int) error
	// Facts lists what it has decided so far.
	Facts() []clusters.Fact
}

func (f *Fleet) steerable() (all []steerable) {
	for _, addon := range f.addons {
		if s, ok := addon.(steerable); ok {
			all = append(all, s)
		}
	}
	return all
}

// Steer implements [clusters.Fleet].
func (f *Fleet) Steer(ctx context.Context, chooser clusters.Chooser) error {
	ctx, cancel := f.run.Group.Bind(ctx)
	defer cancel()
	f.chooser = chooser
	choose := f.choose
	if chooser == nil {
		choose = nil
	}
	for _, addon := range f.steerable() {
		if err := addon.Steer(ctx, choose); err != nil {
			return err
		}
	}
	return each(ctx, f.turns(), func(ctx context.Context, t *turns.Turns) error { return t.Steer(ctx, choose) })
}

// choose adds every cluster's layout to a choice, since an expectation may be about them all.
func (f *Fleet) choose(choice clusters.Choice) int {
	if f.chooser == nil {
		return 0
	}
	for _, t := range f.turns() {
		layout := t.Layout()
		choice.Layout = clusters.Layout{
			Nodes: append(choice.Layout.Nodes, layout.Nodes...), Facts: append(choice.Layout.Facts, layout.Facts...),
			Coarse: choice.Layout.Coarse || layout.Coarse,
		}
	}
	for _, addon := range f.steerable() {
		choice.Layout.Facts = append(choice.Layout.Facts, addon.Facts()...)
	}
	return f.chooser.Choose(choice)
}

// endTurns is called once the fleet has settled.
func (f *Fleet) endTurns() {
	for _, t := range f.turns() {
		t.Done()
	}
}

// nextTurn returns the first cluster's turns that has one to take, or nil. What happens in one
// cluster does not depend on its order with what happens in another.
func (f *Fleet) nextTurn() *turns.Turns {
	for _, t := range f.turns() {
		if t.Waiting() {
			return t
		}
	}
	return nil
}
