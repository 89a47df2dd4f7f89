package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/manifest"
)

// actionCheck checks one step's action, and records what it does to nodes and members.
type actionCheck struct {
	*validator
	step *Step
}

func (c actionCheck) at(key string) result.Position { return lineOf(c.step.Source, c.step.Lines, key) }

func (c actionCheck) atRef(ref Ref) result.Position { return cmp.Or(ref.Source, c.step.Source) }

func (c actionCheck) onKarmada() bool { return c.isFleet() && c.step.Cluster == clusters.ControlPlane }

func each[T any](c actionCheck, key, what string, list []T, check func(T)) {
	if len(list) == 0 {
		c.errs.Addf(c.at(key), "%s has no %s", key, what)
	}
	for _, item := range list {
		check(item)
	}
}

func (c actionCheck) run() {
	switch action := c.step.Action.(type) {
	case nil:
	case Apply:
		each(c, "apply", "object", action.Objects, c.apply)
	case Delete:
		each(c, "delete", "object", action.Targets, c.delete)
	case Scale:
		each(c, "scale", "workload", action.Targets, c.scale)
	case Patch:
		each(c, "patch", "object", action.Targets, c.patch)
	case Label:
		each(c, "label", "object", action.Targets, func(target LabelTarget) {
			for _, target.Ref = range c.subjects("label", target.Ref) {
				c.label(target)
			}
		})
	case Taint:
		each(c, "taint", "node or member", action.Targets, func(target TaintTarget) {
			for _, target.Ref = range c.subjects("taint", target.Ref) {
				c.taint(target)
			}
		})
	case Restart:
		c.target(action.Ref)
	case Cordon:
		c.nodeTargets("cordon", action.Nodes)
	case Uncordon:
		c.nodeTargets("uncordon", action.Nodes)
	case Drain:
		c.nodeTargets("drain", action.Nodes)
	case AddNodes:
		c.addNodes(action.Nodes)
	case RemoveNodes:
		c.removeNodes(action.Nodes)
	case FailNodes:
		c.nodeTargets("failNodes", action.Nodes)
	case RecoverNodes:
		c.nodeTargets("recoverNodes", action.Nodes)
	case ReplaceNodes:
		c.replaceNodes(action.Nodes)
	case Disconnect:
		c.errs.Add(c.at("disconnect"), c.checkMember(action.Member))
	case Reconnect:
		c.errs.Add(c.at("reconnect"), c.checkMember(action.Member))
	case Wait:
		if action.Duration <= 0 {
			c.errs.Addf(c.at("wait"), "wait must be longer than zero")
		}
	default:
		c.errs.Addf(c.step.Source, "an action is a value of one of the action types, not a %T", action)
	}
}

// ownNodes are those of the step's cluster. A Karmada control plane has none, which is an error.
func (c actionCheck) ownNodes(at result.Position) *inventory {
	if c.onKarmada() {
		c.errs.Addf(at, "a Karmada control plane has no nodes; name a member in the step, as in \"cluster: %s\"", c.topology.Members[0].Name)
		return nil
	}
	return c.nodes[c.step.Cluster]
}

// target checks a reference. If it is to a node or a member that exists, it returns their inventory.
func (c actionCheck) target(ref Ref) *inventory {
	var stock *inventory
	err := ref.check()
	switch {
	case err != nil:
	case ref.isNode():
		stock = c.ownNodes(c.atRef(ref))
	case ref.isMember() && c.onKarmada():
		stock = c.members
	}
	if stock != nil {
		err = stock.checkNow(ref.Name)
	}
	if err != nil {
		c.errs.Add(c.atRef(ref), err)
		return nil
	}
	return stock
}

// relabel records a change of labels, unless the step expects it to be refused.
func (c actionCheck) relabel(stock *inventory, name string, set map[string]string, remove []string) {
	refused := slices.ContainsFunc(c.step.Expect, func(e Expectation) bool {
		admission, ok := e.(*ExpectAdmission)
		return ok && admission.Verdict != result.Admitted && admission.Ref.Name == name && (admission.Ref.isNode() || admission.Ref.isMember())
	})
	// A refused Node is still one that the step's expectations may name.
	if !refused || !stock.has(name) {
		stock.relabel(name, set, remove)
	}
}

func (c actionCheck) delete(ref Ref) {
	// A node is not marked as gone, since a policy may deny its deletion.
	if c.target(ref) == c.members {
		c.errs.Addf(c.atRef(ref), "a member cannot be deleted; use disconnect")
	}
}

func (c actionCheck) apply(object Object) {
	object.Source = cmp.Or(object.Source, c.step.Source)
	if errs := manifest.Object(object).Check(); len(errs) > 0 {
		c.errs = append(c.errs, errs...)
		return
	}
	c.errs.Add(object.Source, c.CheckObject(object, c.topology, c.step))
	kind := object.GroupVersionKind()
	switch {
	case strings.Contains(object.GetNamespace()+"/"+object.GetName()+"/"+object.GetGenerateName(), clusters.ReservedName):
		c.errs.Addf(object.Source, "%s: a name or namespace with %s in it is reserved for Landfall; choose another",
			describe(object), clusters.ReservedName)
	case kind.Group == "" && kind.Kind == "Node":
		if nodes := c.ownNodes(object.Source); nodes != nil {
			c.relabel(nodes, object.GetName(), object.GetLabels(), nil)
		}
	case isKyvernoGroup(kind.Group) && !c.reachesKyverno():
		c.errs.Addf(c.at("apply"), "%s needs Kyverno; %s", describe(object), kyvernoFix(c.step.Cluster, c.isFleet()))
	case isKarmadaGroup(kind.Group) && !c.isFleet():
		c.errs.Addf(c.at("apply"), "%s needs Karmada, and %v", describe(object), errNoMembers)
	case isKarmadaGroup(kind.Group) && !c.onKarmada():
		c.errs.Addf(c.at("cluster"), "%s belongs on the Karmada control plane; apply it in a step that names no cluster", describe(object))
	}
}

func describe(object Object) string {
	if object.Source.File == "" {
		return object.GetKind() + " " + object.GetName()
	}
	return fmt.Sprintf("%s %s (%s)", object.GetKind(), object.GetName(), object.Source)
}

// reachesKyverno counts the members too, to which a control plane may propagate a policy.
func (c actionCheck) reachesKyverno() bool {
	return c.topology.KyvernoOf(c.step.Cluster) != nil ||
		c.onKarmada() && slices.ContainsFunc(c.topology.Members, func(m clusters.Member) bool { return m.Kyverno != nil })
}

func kyvernoFix(cluster string, fleet bool) string {
	switch {
	case cluster != clusters.ControlPlane:
		return `add "kyverno: {}" to member ` + cluster
	case fleet:
		return `add "kyverno: {}" to the topology, or name a cluster that has it`
	}
	return `add "kyverno: {}" to the topology`
}

func (c actionCheck) patch(target PatchTarget) {
	at, stock := c.atRef(target.Ref), c.target(target.Ref)
	var content map[string]any
	if json.Unmarshal(target.Patch, &content) != nil || len(content) == 0 {
		c.errs.Addf(at, "the patch of %s must be a map with something in it", target.Ref)
		return
	}
	if target.Subresource != "" {
		c.errs.Add(at, subresources.check(target.Subresource))
	}
	c.errs.Add(at, c.step.checkReplicasIn(target.Ref.Name, content))
	reason, found := patchOutside(target.Ref, content)
	c.errs.Add(at, c.refuseOutside("the patch of "+target.Ref.String(), reason, found))
	if stock == nil {
		return
	}
	var patch struct {
		Metadata struct{ Labels map[string]*string }
		Spec     clusters.Member
	}
	// A field of the wrong type is for the API server to refuse, and the others are still read.
	_ = json.Unmarshal(target.Patch, &patch)
	set, remove := map[string]string{}, []string{}
	for key, value := range patch.Metadata.Labels {
		if value == nil {
			remove = append(remove, key)
		} else {
			set[key] = *value
		}
	}
	if c.relabel(stock, target.Ref.Name, set, remove); stock == c.members {
		c.notePlaces(patch.Spec)
	}
}

func (c actionCheck) label(target LabelTarget) {
	at, stock := c.atRef(target.Ref), c.target(target.Ref)
	if len(target.Set)+len(target.Remove) == 0 {
		c.errs.Addf(at, "label has no change for %s", target.Ref)
	}
	for _, key := range slices.Sorted(maps.Keys(target.Set)) {
		c.errs.Add(at, checkLabel(key, target.Set[key]))
	}
	for _, key := range target.Remove {
		if _, set := target.Set[key]; set {
			c.errs.Addf(at, "label %q is both set and removed", key)
		} else if err := checkLabel(key, ""); err != nil {
			c.errs.Add(at, err)
		} else if stock != nil && !stock.ever[target.Ref.Name].Has(key) {
			// Removing nothing would make "and no Pod was evicted" true for free.
			known := slices.Collect(maps.Keys(stock.ever[target.Ref.Name]))
			c.errs.Addf(at, "%s has no label %q to remove%s", target.Ref, key, suggest(key, known))
		}
	}
	if stock != nil {
		c.relabel(stock, target.Ref.Name, target.Set, target.Remove)
	}
}

func (c actionCheck) taint(target TaintTarget) {
	at := c.atRef(target.Ref)
	switch {
	case target.Ref.isNode(), target.Ref.isMember() && c.onKarmada():
		c.target(target.Ref)
	case target.Ref.isMember() && c.isFleet():
		c.errs.Addf(at, "a member is tainted on the control plane, in a step that names no cluster")
	case target.Ref.isMember():
		c.errs.Add(at, errNoMembers)
	default:
		c.errs.Addf(at, "taint takes node/NAME or cluster/NAME, not %s", target.Ref)
	}
	if len(target.Add)+len(target.Remove) == 0 {
		c.errs.Addf(at, "taint has no change for %s", target.Ref)
	}
	specs := make([]string, len(target.Add))
	for i, taint := range target.Add {
		specs[i] = taint.ToString()
	}
	_, err := clusters.ParseTaints(specs)
	c.errs.Add(at, err)
	for _, removed := range target.Remove {
		if _, err := clusters.ParseTaint(removed.ToString()); err != nil {
			c.errs.Addf(at, "taint %q: %v", removed.ToString(), err)
		}
		if slices.ContainsFunc(target.Add, func(added corev1.Taint) bool {
			return added.Key == removed.Key && (removed.Effect == "" || removed.Effect == added.Effect)
		}) {
			c.errs.Addf(at, "taint %q is both added and removed", removed.Key)
		}
	}
}

func (c actionCheck) addNodes(groups []clusters.NodeGroup) {
	at := c.at("addNodes")
	if len(groups) == 0 {
		c.errs.Addf(at, "addNodes has no node")
	}
	problems := clusters.ValidateNodes(groups, field.NewPath("addNodes"))
	for _, problem := range problems {
		c.errs.Add(at, problem)
	}
	stock := c.ownNodes(at)
	if stock == nil || len(problems) > 0 {
		return
	}
	// Valid groups expand.
	nodes, _ := clusters.ExpandNodes(groups)
	total := len(nodes)
	for _, other := range c.nodes {
		total += len(other.ever) - len(other.gone)
	}
	if total > clusters.MaxNodes {
		c.errs.Addf(at, "addNodes makes %d nodes, and the limit is %d", total, clusters.MaxNodes)
		return
	}
	for _, node := range nodes {
		if stock.has(node.Name) {
			c.errs.Addf(at, "addNodes: there is a node named %q already", node.Name)
		}
		stock.add(node.Name, node.Labels)
	}
}
