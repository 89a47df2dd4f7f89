package scenario

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/harness/result"
)

// Validate gives a scenario that was built in Go the checks that [Load] gives a file: it refuses
// what cannot run, and what would hold through a typo or by asserting nothing.
// Any error is of type [Errors].
func Validate(scenario *Scenario, options Options) error {
	check := validator{Options: options}
	topology := scenario.Topology
	for _, problem := range topology.Validate() {
		check.errs.Addf(scenario.Source, "topology: %v", problem)
	}
	if len(check.errs) > 0 {
		return check.errs.Err()
	}
	check.errs.Add(scenario.Source, checkSchedulerConfig(topology.Kubernetes.SchedulerConfig))
	versions := []string{topology.Kubernetes.Version, topology.Karmada.Version}
	for _, name := range topology.ClusterNames() {
		if kyverno := topology.KyvernoOf(name); kyverno != nil {
			versions = append(versions, kyverno.Version)
		}
	}
	for _, version := range versions {
		if version != "" {
			check.errs.Add(scenario.Source, components.CheckVersion(version))
		}
	}
	check.scenario(scenario, func(string) result.Position { return scenario.Source })
	return check.errs.Err()
}

// validator checks one scenario whose topology is valid.
type validator struct {
	Options
	// partial is set if some expectations could not be read, and are nil.
	partial  bool
	errs     Errors
	topology clusters.Topology
	// nodes are by cluster. On a Karmada control plane, expectations see those of all members.
	nodes   map[string]*inventory
	members *inventory
	// places has which of region, zone and provider any member has.
	places map[string]bool
}

func (v *validator) scenario(scenario *Scenario, at func(path string) result.Position) {
	if strings.TrimSpace(scenario.Name) == "" || strings.ContainsFunc(scenario.Name, unicode.IsControl) {
		v.errs.Addf(at("name"), "a scenario needs a name, on one line")
	}
	for _, key := range slices.Sorted(maps.Keys(scenario.Labels)) {
		v.errs.Add(at("labels"), checkLabel(key, scenario.Labels[key]))
	}
	reason, found := OutsideTopology(scenario.Topology)
	v.errs.Add(at("topology.kubernetes.schedulerConfig"), v.refuseOutside("schedulerConfig", reason, found))
	v.takeStock(scenario.Topology)

	// The actions go first: an expectation may name a node that only a later step adds.
	for i := range scenario.Steps {
		v.step(&scenario.Steps[i])
	}
	if v.isFleet() {
		for _, member := range v.topology.Members {
			v.nodes[clusters.ControlPlane].include(v.nodes[member.Name])
		}
	}
	expectations := 0
	for i, step := range scenario.Steps {
		expectations += len(step.Expect)
		for _, expectation := range step.Expect {
			v.expectation(&scenario.Steps[i], expectation)
		}
	}
	if expectations == 0 && !v.AllowNoExpectation {
		v.errs.Addf(at("steps"), "the scenario has no expectation, so it checks nothing; add expect to a step")
	}
}

func (v *validator) isFleet() bool { return len(v.topology.Members) > 0 }

func (v *validator) takeStock(topology clusters.Topology) {
	v.topology, v.nodes, v.places = topology, map[string]*inventory{}, map[string]bool{}
	v.members = newInventory("member", "")
	for _, name := range topology.ClusterNames() {
		v.nodes[name] = newInventory("node", "")
		// A valid topology expands.
		nodes, _ := clusters.ExpandNodes(topology.NodesOf(name))
		for _, node := range nodes {
			v.nodes[name].add(node.Name, node.Labels)
		}
	}
	for _, member := range topology.Members {
		v.nodes[member.Name].where = " of member " + member.Name
		v.members.add(member.Name, member.Labels)
		v.notePlaces(member)
	}
}

func (v *validator) notePlaces(member clusters.Member) {
	v.places["region"] = v.places["region"] || member.Region != ""
	v.places["zone"] = v.places["zone"] || len(member.Zones) > 0
	v.places["provider"] = v.places["provider"] || member.Provider != ""
}

var errNoMembers = errors.New("the topology has no members; add members to make it a Karmada control plane")

func (v *validator) checkMember(name string) error {
	if !v.isFleet() {
		return errNoMembers
	}
	return v.members.checkEver(name)
}

func (v *validator) step(step *Step) {
	v.errs.Add(lineOf(step.Source, step.Lines, "namespace"), checkNamespace(step.Namespace))
	if step.Action == nil && len(step.Expect) == 0 {
		v.errs.Addf(step.Source, "the step has no action and no expectation")
	}
	if at := lineOf(step.Source, step.Lines, "as"); step.As != nil {
		if step.As.Name == "" || slices.Contains(step.As.Groups, "") {
			v.errs.Addf(at, "as needs a user name, and no group's name may be empty")
		}
		if !sendsRequests(step.Action) {
			v.errs.Addf(at, "as has no effect, as the step sends no request")
		}
	}
	if step.Cluster != clusters.ControlPlane {
		if err := v.checkMember(step.Cluster); err != nil {
			v.errs.Addf(lineOf(step.Source, step.Lines, "cluster"), "cluster: %v", err)
			return
		}
	}
	actionCheck{v, step}.run()
}

func sendsRequests(action Action) bool {
	switch action.(type) {
	case nil, Wait, Disconnect, Reconnect, FailNodes, RecoverNodes:
		return false
	}
	return true
}

// lineOf is the place of a field or, if it has none, of what it belongs to.
func lineOf(owner result.Position, lines map[string]int, key string) result.Position {
	owner.Line = cmp.Or(lines[key], owner.Line)
	return owner
}
