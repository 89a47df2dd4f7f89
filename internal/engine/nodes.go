package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/api"
)

func (m member) nodes() (nodes []*corev1.Node) {
	for _, object := range m.Objects(corev1.Resource("nodes")) {
		nodes = append(nodes, object.(*corev1.Node))
	}
	return nodes
}

func (m member) node(name string) *corev1.Node {
	nodes := m.nodes()
	if at := slices.IndexFunc(nodes, func(node *corev1.Node) bool { return node.Name == name }); at >= 0 {
		return nodes[at]
	}
	return nil
}

// onNodes acts on the names of the nodes that a set has now. An action on none would make any expectation cheap.
func (a *actor) onNodes(ctx context.Context, targets scenario.NodeTargets, act func(context.Context, []string) error) error {
	err := a.member.Enforce(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, node := range a.member.nodes() {
		if targets.Has(node.Name, node.Labels) {
			names = append(names, node.Name)
		}
	}
	source := cmp.Or(targets.Source, a.step.Source)
	for _, name := range targets.Names {
		if !slices.Contains(names, name) {
			return &InputError{Source: source, Message: "node/" + name + " does not exist at this step"}
		}
	}
	if len(names) == 0 {
		return &InputError{Source: source, Message: fmt.Sprintf("no node matches the selector %q at this step", targets)}
	}
	return act(ctx, names)
}

// mergeEach is merge for a reference that may be a selector of nodes.
func (a *actor) mergeEach(ctx context.Context, ref scenario.Ref, build func(api.Target, []byte) ([]byte, error)) error {
	targets, selects := ref.Nodes()
	if !selects {
		return a.merge(ctx, ref, build)
	}
	return a.onNodes(ctx, targets, func(ctx context.Context, names []string) error {
		return inOrder(ctx, names, func(ctx context.Context, name string) error {
			return a.merge(ctx, scenario.Ref{Kind: "node", Name: name, Source: ref.Source}, build)
		})
	})
}

func (a *actor) cordon(ctx context.Context, names []string) error {
	return a.patchNodes(ctx, names, `{"spec":{"unschedulable":true}}`)
}

func (a *actor) uncordon(ctx context.Context, names []string) error {
	return a.patchNodes(ctx, names, `{"spec":{"unschedulable":false}}`)
}

func (a *actor) patchNodes(ctx context.Context, names []string, patch string) error {
	return inOrder(ctx, names, func(ctx context.Context, name string) error {
		return a.patch(ctx, scenario.PatchTarget{Ref: scenario.Ref{Kind: "node", Name: name}, Patch: []byte(patch)})
	})
}

func (a *actor) recoverNodes(ctx context.Context, names []string) error {
	if !slices.ContainsFunc(names, func(name string) bool { return clusters.IsLost(a.member.node(name)) }) {
		return &InputError{Source: a.step.Source, Message: "recoverNodes: none of these nodes has failed"}
	}
	return a.member.RecoverNodes(ctx, names)
}

// replaceNodes leaves a node whose drain is blocked cordoned, and goes on, so that it hides nothing about the others.
func (a *actor) replaceNodes(ctx context.Context, left []string) error {
	defer a.member.NextNode(nil)
	a.beginDrain(left)
	for len(left) > 0 {
		name := a.member.NextNode(left)
		err := a.replaceNode(ctx, name)
		if err != nil {
			return err
		}
		left = slices.DeleteFunc(slices.Clone(left), func(other string) bool { return other == name })
	}
	return nil
}

func (a *actor) replaceNode(ctx context.Context, name string) error {
	// An earlier upgrade that was blocked has left the twin.
	if a.member.node(scenario.TwinName(name)) == nil {
		err := a.member.AddNodes(ctx, []clusters.Node{twinOf(a.member.node(name))})
		if err != nil {
			return err
		}
	}
	emptied, err := a.empty(ctx, []string{name})
	if err != nil || !emptied {
		return err
	}
	_, err = a.engine.rest(ctx, clusters.SettleOptions{Turns: true})
	if err != nil {
		return err
	}
	return a.member.RemoveNodes(ctx, []string{name})
}

// twinOf is the node that a pool would make in place of another. It has none of the taints that
// Kubernetes gives a node for its condition.
func twinOf(node *corev1.Node) clusters.Node {
	return clusters.Node{
		Name: scenario.TwinName(node.Name), Labels: scenario.TwinLabels(node.Name, node.Labels), Capacity: node.Status.Allocatable,
		Taints: slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(taint corev1.Taint) bool {
			return strings.HasPrefix(taint.Key, "node.kubernetes.io/")
		}),
	}
}
