package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/scenario"
)

// Describe puts an action in one line.
func Describe(action scenario.Action) string {
	switch action := action.(type) {
	case scenario.Apply:
		sameChart := func(a, b scenario.Object) bool { return a.Chart != nil && a.Chart == b.Chart }
		return "apply " + listed(slices.CompactFunc(slices.Clone(action.Objects), sameChart), describeFixture)
	case scenario.Delete:
		return "delete " + listed(action.Targets, scenario.Ref.String)
	case scenario.Scale:
		return "scale " + listed(action.Targets, func(t scenario.ScaleTarget) string {
			return fmt.Sprintf("%s to %s", t.Ref, cmp.Or(string(t.Bound), strconv.Itoa(t.Replicas)))
		})
	case scenario.Patch:
		return "patch " + listed(action.Targets, func(t scenario.PatchTarget) string { return t.Ref.String() })
	case scenario.Label:
		return "label " + listed(action.Targets, describeLabels)
	case scenario.Taint:
		return "taint " + listed(action.Targets, describeTaints)
	case scenario.Restart:
		return "restart " + action.Ref.String()
	case scenario.Cordon:
		return "cordon " + describeNodes(action.Nodes)
	case scenario.Uncordon:
		return "uncordon " + describeNodes(action.Nodes)
	case scenario.Drain:
		return "drain " + describeNodes(action.Nodes)
	case scenario.AddNodes:
		return "add nodes " + listed(action.Nodes, func(group clusters.NodeGroup) string { return group.Name })
	case scenario.RemoveNodes:
		return "remove nodes " + namedNodes(action.Nodes)
	case scenario.FailNodes:
		return "fail nodes " + namedNodes(action.Nodes)
	case scenario.RecoverNodes:
		return "recover nodes " + namedNodes(action.Nodes)
	case scenario.ReplaceNodes:
		return "replace nodes " + namedNodes(action.Nodes)
	case scenario.Disconnect:
		return "disconnect " + action.Member
	case scenario.Reconnect:
		return "reconnect " + action.Member
	case scenario.Wait:
		return "wait " + action.Duration.String()
	}
	return ""
}

func describeFixture(object scenario.Object) string {
	if object.Chart != nil {
		return "release " + object.Chart.Release
	}
	return strings.ToLower(object.GetKind()) + "/" + object.GetName()
}

func describeNodes(nodes scenario.NodeTargets) string {
	if len(nodes.Names) == 1 {
		return nodes.String()
	}
	return "nodes " + namedNodes(nodes)
}

func namedNodes(nodes scenario.NodeTargets) string {
	if nodes.Selector != nil {
		return "with " + nodes.String()
	}
	return listed(nodes.Names, strings.Clone)
}

func describeLabels(target scenario.LabelTarget) string {
	text := target.Ref.String()
	for _, key := range slices.Sorted(maps.Keys(target.Set)) {
		text += " " + key + "=" + target.Set[key]
	}
	for _, key := range target.Remove {
		text += " " + key + "-"
	}
	return text
}

func describeTaints(target scenario.TaintTarget) string {
	text := target.Ref.String()
	for _, taint := range target.Add {
		text += " " + taint.ToString()
	}
	for _, taint := range target.Remove {
		text += " " + taint.ToString() + "-"
	}
	return text
}

func listed[T any](items []T, name func(T) string) string {
	const shown = 4
	var names []string
	for _, item := range items[:min(len(items), shown)] {
		names = append(names, name(item))
	}
	if len(items) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(items)-shown))
	}
	return strings.Join(names, ", ")
}
