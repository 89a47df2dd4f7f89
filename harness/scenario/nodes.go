package scenario

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/manifest"
)

// NodeTargets is the nodes that an action is on. A selector picks them when the step is taken.
type NodeTargets struct {
	NodeSet
	Source result.Position
}

// NodesNamed is the nodes with these names.
func NodesNamed(names ...string) NodeTargets { return NodeTargets{NodeSet: NodeSet{Names: names}} }

func (t NodeTargets) String() string {
	if t.Selector != nil {
		return t.Selector.String()
	}
	if len(t.Names) == 1 {
		return "node/" + t.Names[0]
	}
	return strings.Join(t.Names, ", ")
}

// Has reports whether a node is in the set.
func (s NodeSet) Has(name string, nodeLabels map[string]string) bool {
	return slices.Contains(s.Names, name) || s.Selector != nil && s.Selector.Matches(labels.Set(nodeLabels))
}

// Cordon marks nodes unschedulable.
type Cordon struct{ Nodes NodeTargets }

// Uncordon marks nodes schedulable.
type Uncordon struct{ Nodes NodeTargets }

// Drain cordons nodes, and then evicts the Pods of them all.
type Drain struct{ Nodes NodeTargets }

// RemoveNodes takes nodes away, with their Pods.
type RemoveNodes struct{ Nodes NodeTargets }

// ReplaceNodes upgrades nodes one at a time: it adds a twin, drains the node, and removes it.
type ReplaceNodes struct{ Nodes NodeTargets }

// FailNodes makes nodes stop answering. The step lasts until the cluster has reacted in full.
type FailNodes struct{ Nodes NodeTargets }

// RecoverNodes brings failed nodes back.
type RecoverNodes struct{ Nodes NodeTargets }

func (FailNodes) action()    {}
func (RecoverNodes) action() {}
func (Cordon) action()       {}
func (Uncordon) action()     {}
func (Drain) action()        {}
func (RemoveNodes) action()  {}
func (ReplaceNodes) action() {}

// TwinSuffix ends the name of a node that [ReplaceNodes] has added.
const TwinSuffix = "-new"

// TwinName is the name of the node that replaces another.
func TwinName(node string) string { return node + TwinSuffix }

// hasOperator tells a selector from a name or a reference.
func hasOperator(text string) bool { return strings.ContainsAny(text, "=!<>(") }

// ParseNodeTargets reads names, each with or without node/, or one label selector with an operator.
func ParseNodeTargets(texts ...string) (NodeTargets, error) {
	if len(texts) == 1 && hasOperator(texts[0]) {
		set, err := ParseNodeSet(texts[0])
		return NodeTargets{NodeSet: set}, err
	}
	var targets NodeTargets
	for _, text := range texts {
		ref, err := ParseNodeRef(text)
		if err != nil {
			return targets, err
		}
		if !ref.isNode() {
			return targets, fmt.Errorf("%s is not a node; write a name, a list of names, or a selector such as pool=web", ref)
		}
		targets.Names = append(targets.Names, ref.Name)
	}
	return targets, nil
}

func nodeTargetShapes() []shape {
	list := func(_ *decoder, node manifest.Node, texts []string) (NodeTargets, error) {
		targets, err := ParseNodeTargets(texts...)
		targets.Source = node.Position()
		return targets, err
	}
	one := func(d *decoder, node manifest.Node, text string) (NodeTargets, error) {
		return list(d, node, []string{text})
	}
	return []shape{from(one), from(list)}
}

// ParseSubject reads what label and taint act on: a reference, or a selector of nodes.
func ParseSubject(text string) (Ref, error) {
	if !hasOperator(text) {
		return ParseRef(text)
	}
	_, err := parseSelector(text)
	return Ref{Kind: "node", Name: text}, err
}

// Nodes is the set that a subject of label or taint stands for, if it is a selector.
func (r Ref) Nodes() (NodeTargets, bool) {
	if !r.isNode() || !hasOperator(r.Name) {
		return NodeTargets{}, false
	}
	set, err := ParseNodeSet(r.Name)
	return NodeTargets{NodeSet: set, Source: r.Source}, err == nil
}
