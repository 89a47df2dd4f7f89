package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/assume"
	"github.com/landfall/landfall/internal/manifest"
	"github.com/landfall/landfall/internal/workload"
)

type releaseID struct{ cluster, namespace, name string }

// release is the latest revision of an installed chart.
type release struct {
	revision int
	objects  []scenario.Object
	// heldBack are the workloads that a stuck hook kept from being sent.
	heldBack []result.NotPlaced
}

// installer is helm upgrade --install.
type installer struct {
	applier
	chart *manifest.Chart
	// edited has the objects that differ from the chart's own, as those of a mutation test do.
	edited   map[result.ObjectID]scenario.Object
	previous release
	next     *release
}

func (p applier) install(ctx context.Context, chart *manifest.Chart, preview []scenario.Object) error {
	id := releaseID{p.member.Name(), cmp.Or(p.step.Namespace, "default"), chart.Release}
	in := installer{applier: p, chart: chart, edited: map[result.ObjectID]scenario.Object{}}
	for _, object := range preview {
		if !chart.Previewed(manifest.Object(object)) {
			in.edited[in.idOf(object)] = object
		}
	}
	err := in.findPrevious(ctx, p.engine.releases[id])
	if err != nil {
		return err
	}
	in.next = &release{revision: in.previous.revision + 1}
	p.engine.releases[id] = in.next
	if in.next.revision == 1 {
		err = inOrder(ctx, in.objectsOf(chart.Definitions()), in.send)
		if err != nil {
			return err
		}
	}
	rendering, err := in.render(ctx, id.namespace)
	if err != nil {
		return err
	}
	return in.run(ctx, in.objectsOf(rendering.Before), in.objectsOf(rendering.Objects), in.objectsOf(rendering.After))
}

func (in *installer) idOf(object scenario.Object) result.ObjectID {
	return assume.IDOf(object.Unstructured, in.step.Namespace)
}

func (in *installer) objectsOf(rendered []manifest.Object) []scenario.Object {
	objects := make([]scenario.Object, len(rendered))
	for i, object := range rendered {
		objects[i] = cmp.Or(in.edited[in.idOf(scenario.Object(object))], scenario.Object(object))
	}
	return objects
}

// findPrevious takes a release of which a delete has left nothing to be uninstalled.
func (in *installer) findPrevious(ctx context.Context, previous *release) error {
	if previous == nil {
		return nil
	}
	for _, object := range previous.objects {
		_, stored, err := in.stored(ctx, object)
		if err != nil {
			return err
		}
		if stored != nil && !manifest.Object(object).OutlivesUninstall() {
			in.previous = *previous
			break
		}
	}
	return nil
}

func (in *installer) render(ctx context.Context, namespace string) (*manifest.Rendering, error) {
	target := manifest.Target{Namespace: namespace, Revision: in.next.revision}
	target.Lookup = func(query manifest.Query) (map[string]any, error) {
		return in.member.client.Lookup(ctx, query.APIVersion, query.Kind, query.Namespace, query.Name)
	}
	var err error
	target.Version, target.APIs, err = in.member.client.Capabilities(ctx)
	if err != nil {
		return nil, err
	}
	rendering, err := in.chart.Render(target)
	problems, refused := errors.AsType[manifest.Errors](err)
	if refused {
		in.engine.secrets.Text(&problems[0].Message)
		return nil, &InputError{Source: problems[0].Source, Message: problems[0].Message}
	}
	if err != nil {
		return nil, err
	}
	in.engine.secrets.LearnValues(rendering.Secrets...)
	checks := scenario.Options{AllowOutside: in.step.AllowOutside || in.engine.options.AllowOutside}
	objects := in.objectsOf(slices.Concat(rendering.Before, rendering.Objects, rendering.After))
	for _, object := range objects {
		err = checks.CheckObject(object, in.engine.topology, &in.step)
		if err != nil {
			return nil, &InputError{Source: object.Source, Message: err.Error()}
		}
	}
	in.engine.assumed.define(in.member.Name(), namespace, objects)
	in.expect(objects)
	return rendering, nil
}

func (in *installer) run(ctx context.Context, before, objects, after []scenario.Object) error {
	in.next.objects = in.previous.objects
	stopped, err := in.runHooks(ctx, before, slices.Concat(objects, after))
	if stopped || err != nil {
		return err
	}
	in.next.objects = objects
	err = inOrder(ctx, objects, in.send)
	if err != nil {
		return err
	}
	err = inOrder(ctx, in.previous.objects, func(ctx context.Context, old scenario.Object) error {
		stays := slices.ContainsFunc(objects, func(object scenario.Object) bool { return in.idOf(object) == in.idOf(old) })
		if stays || manifest.Object(old).OutlivesUninstall() {
			return nil
		}
		_, err := in.remove(ctx, old, false)
		return err
	})
	if err != nil {
		return err
	}
	_, err = in.runHooks(ctx, after, nil)
	return err
}

// runHooks stops where Helm would wait in vain, and then lists the workloads that were still to come.
func (in *installer) runHooks(ctx context.Context, hooks, later []scenario.Object) (stopped bool, err error) {
	for i, hook := range hooks {
		err = in.replaceHook(ctx, hook)
		if err == nil && hasPodsToFinish(hook) {
			stopped, err = in.finish(ctx, hook)
		}
		if err != nil {
			return false, err
		}
		if !stopped {
			continue
		}
		reason := fmt.Sprintf("Helm does not get past the hook %s, which cannot finish", in.idOf(hook))
		for _, object := range slices.Concat(hooks[i+1:], later) {
			if workload.Is(in.idOf(object)) && in.idOf(object) != in.idOf(hook) {
				in.next.heldBack = append(in.next.heldBack, result.NotPlaced{Object: in.idOf(object), Reason: reason})
			}
		}
		return true, nil
	}
	return false, in.tidy(ctx, hooks)
}

// replaceHook deletes a Job or a Pod that an earlier run left, as it would not run again.
func (in *installer) replaceHook(ctx context.Context, hook scenario.Object) error {
	if hasPodsToFinish(hook) {
		existed, err := in.remove(ctx, hook, true)
		if err == nil && existed {
			_, err = in.engine.rest(ctx, clusters.SettleOptions{})
		}
		if err != nil {
			return err
		}
	}
	return in.send(ctx, hook)
}
