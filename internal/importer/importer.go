// Package importer turns a live cluster or Karmada control plane into a topology, fixtures and a
// baseline scenario. It only reads, and copies only the fields that it names.
package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/scenario"
)

// ErrNoNamespace means that a namespace that was asked for does not exist.
var ErrNoNamespace = errors.New("no such namespace")

// Options say what to import.
type Options struct {
	// Name is the baseline scenario's.
	Name string
	// Namespaces limits the import. Empty means all.
	Namespaces []string
}

// Import is a copy of a cluster, ready to be written.
type Import struct {
	name     string
	version  string
	topology clusters.Topology
	// cordoned has the nodes that take no new Pods, and renamed the real names behind each group.
	cordoned []string
	renamed  []string
	// names has the name in the copy of each real node.
	names map[string]string
	// setup comes before the workloads, and policies after.
	setup, policies []*unstructured.Unstructured
	// autoscalers follow the last of the workloads.
	autoscalers  []*unstructured.Unstructured
	workloads    []*liveWorkload
	expectations []scenario.Expectation
	// Gaps say what could not be read, was left out or was changed.
	Gaps []string
}

// Read copies a cluster, with paged list requests and a few gets.
func Read(ctx context.Context, config *rest.Config, options Options) (*Import, error) {
	im := &Import{name: options.Name, names: map[string]string{}}
	r, err := newReader(config, im, slices.Compact(slices.Sorted(slices.Values(options.Namespaces))))
	if err != nil {
		return nil, err
	}
	if im.version, err = r.version(ctx); err != nil {
		return nil, fmt.Errorf("cannot reach the cluster: %w", err)
	}
	members := list[member](ctx, r, membersResource)
	r.readWorkloads(ctx)
	r.readNamespaces(ctx)
	r.readClasses(ctx)
	r.readStorage(ctx)
	r.readBudgets(ctx)
	r.readAutoscalers(ctx)
	r.readPolicies(ctx)
	if len(members) > 0 {
		r.readPlacementPolicies(ctx)
		r.readMembers(ctx, members)
	} else {
		r.readNodes(ctx)
		im.nameNodes()
	}
	if len(options.Namespaces) > 0 {
		im.gap("the Pods of other namespaces were not read, so the room that they take is free here")
	}
	return im, r.err
}

func (im *Import) gap(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(im.Gaps, text) {
		im.Gaps = append(im.Gaps, text)
	}
}

// Summary counts what was imported.
func (im *Import) Summary() string {
	nodes, groups := 0, 0
	for _, name := range im.topology.ClusterNames() {
		for _, group := range im.topology.NodesOf(name) {
			nodes, groups = nodes+group.Size(), groups+1
		}
	}
	text := fmt.Sprintf("nodes: %d (groups: %d), workloads: %d, policies: %d, other objects: %d, expectations: %d",
		nodes, groups, len(im.workloads), len(im.policies), len(im.setup)+len(im.autoscalers), len(im.expectations))
	if members := len(im.topology.Members); members > 0 {
		return fmt.Sprintf("members: %d, %s", members, text)
	}
	return text
}
