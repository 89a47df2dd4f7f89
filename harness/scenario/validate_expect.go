package scenario

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
)

// expectCheck checks one expectation against all that the scenario ever has.
type expectCheck struct {
	*validator
	step    *Step
	base    *Base
	cluster string
}

func (v *validator) expectation(step *Step, expectation Expectation) {
	if expectation == nil {
		if !v.partial {
			v.errs.Addf(step.Source, "an expectation is nil")
		}
		return
	}
	c := expectCheck{v, step, expectation.Common(), cmp.Or(expectation.Common().Cluster, step.Cluster)}
	if v.nodes[c.cluster] == nil {
		// The step has had its own message.
		if c.base.Cluster != "" {
			c.check("cluster", v.checkMember(c.cluster))
		}
		return
	}
	switch e := expectation.(type) {
	case *ExpectPods:
		c.pods(e)
	case *ExpectAdmission:
		c.admission(e)
	case *ExpectPropagation:
		c.propagation(e)
	case *ExpectCaptures:
		c.captures(e)
	case *ExpectObject:
		c.object(e)
	case *ExpectReport:
		c.report(e)
	case *ExpectDrain:
		c.drain(e)
	default:
		v.errs.Addf(step.Source, "an expectation points to one of the Expect types, not a %T", e)
	}
}

// fail reports a problem with a field, at its line.
func (c expectCheck) fail(key, format string, args ...any) {
	c.errs.Addf(lineOf(cmp.Or(c.base.Source, c.step.Source), c.base.Lines, key), key+": "+format, args...)
}

func (c expectCheck) check(key string, errs ...error) {
	for _, err := range errs {
		if err != nil {
			c.fail(key, "%v", err)
		}
	}
}

func (c expectCheck) ref(key string, ref Ref) {
	switch err := ref.check(); {
	case err != nil:
		c.check(key, err)
	case ref.isNode():
		c.check(key, c.nodes[c.cluster].checkEver(ref.Name))
	case ref.isMember() && c.isFleet() && c.cluster == clusters.ControlPlane:
		c.check(key, c.checkMember(ref.Name))
	}
}

func (c expectCheck) count(key string, count *Count) {
	switch {
	case count == nil:
	case count.Min == nil && count.Max == nil:
		c.fail(key, "a count needs min or max")
	case count.Min != nil && *count.Min < 0, count.Max != nil && *count.Max < 0:
		c.fail(key, "a count cannot be negative")
	case count.Min != nil && count.Max != nil && *count.Min > *count.Max:
		c.fail(key, "min %d is above max %d", *count.Min, *count.Max)
	}
}

// boundedCount is for a field that lifts no default, where "any number" asserts nothing.
func (c expectCheck) boundedCount(key string, count *Count) {
	if c.count(key, count); allowsAny(count) {
		c.fail(key, "{min: 0} is true of any number")
	}
}

func allowsAny(count *Count) bool {
	return count != nil && count.Max == nil && count.Min != nil && *count.Min == 0
}

func (c expectCheck) pattern(key string, pattern *regexp.Regexp) {
	// One that matches both nothing and noise needs no text to match, as "", ".*" and "a|" do not.
	if pattern != nil && pattern.MatchString("") && pattern.MatchString("\x00") {
		c.fail(key, `the regular expression %q matches any text, and none; write "." for some message`, pattern)
	}
}

func (c expectCheck) spread(spread *Spread, checkBy func(string) error) {
	if spread == nil {
		return
	}
	c.check("spread", checkBy(spread.By))
	c.boundedCount("spread", spread.Domains)
	if spread.MaxPerDomain == nil && spread.MaxSkew == nil && spread.Domains == nil {
		c.fail("spread", "asserts nothing; add maxPerDomain, maxSkew or domains")
	}
	if spread.MaxPerDomain != nil && *spread.MaxPerDomain < 0 || spread.MaxSkew != nil && *spread.MaxSkew < 0 {
		c.fail("spread", "a bound cannot be negative")
	}
}

func (c expectCheck) admission(e *ExpectAdmission) {
	c.ref("admission", e.Ref)
	if !sendsRequests(c.step.Action) {
		c.fail("admission", "the step sends no request; put this in the step that applies, changes or deletes %s", e.Ref)
	} else if c.cluster != c.step.Cluster && c.step.Cluster != clusters.ControlPlane {
		c.fail("cluster", "the step sends its requests to %s", c.step.Cluster)
	}
	c.check("verdict", verdicts.check(string(e.Verdict)))
	if e.Policy != "" && e.Verdict != result.Denied {
		c.fail("policy", "only a denial names a policy, and the verdict is not denied")
	}
	if e.Rule != "" && e.Verdict != result.Denied {
		c.fail("rule", "only a denial names a rule, and the verdict is not denied")
	}
	c.pattern("message", e.Message)
	c.pattern("warning", e.Warning)
}

func (c expectCheck) propagation(e *ExpectPropagation) {
	if !c.isFleet() {
		c.check("propagation", errNoMembers)
		return
	}
	c.ref("propagation", e.Ref)
	if e.Clusters == nil && e.NotClusters == nil && e.Spread == nil && e.Replicas == nil && e.Policy == "" && e.Message == nil {
		c.fail("propagation", "asserts nothing; add clusters, notClusters, spread, replicas, policy or message")
	}
	c.names("clusters", e.Clusters, c.members)
	c.names("notClusters", e.NotClusters, c.members)
	if e.NotClusters != nil && len(e.NotClusters) == 0 {
		c.fail("notClusters", "the list is empty, so it asserts nothing")
	}
	if e.Replicas != nil && len(e.Replicas) == 0 {
		c.fail("replicas", "names no member; write clusters: [] for nowhere")
	}
	c.counts("replicas", e.Replicas, c.members)
	c.spread(e.Spread, c.checkMemberDomain)
	c.pattern("message", e.Message)
	if strings.Contains(e.Policy, "/") {
		_, err := ParseRef(e.Policy)
		c.check("policy", err)
	}
}

func (c expectCheck) checkMemberDomain(by string) error {
	domains := []string{"cluster"}
	for place, present := range c.places {
		if present {
			domains = append(domains, place)
		} else if place == by {
			return Error{Message: "no member has a " + place}
		}
	}
	for _, set := range c.members.states {
		domains = slices.AppendSeq(domains, maps.Keys(set))
	}
	return choice{"member label or domain", domains}.check(by)
}

// names refuses a repeated name too, which is most likely a slip for another.
func (c expectCheck) names(key string, names []string, stock *inventory) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if c.check(key, stock.checkEver(name)); seen[name] {
			c.fail(key, "%q is listed twice", name)
		}
		seen[name] = true
	}
}

func (c expectCheck) counts(key string, counts map[string]Count, stock *inventory) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		count := counts[name]
		c.check(key, stock.checkEver(name))
		c.count(key, &count)
	}
}

func (c expectCheck) captures(e *ExpectCaptures) {
	if !c.isFleet() {
		c.check("captures", errNoMembers)
		return
	}
	const group = "policy.karmada.io"
	if c.ref("captures", e.Policy); !e.Policy.is(group, "propagationpolicy", "propagationpolicies", "pp") &&
		!e.Policy.is(group, "clusterpropagationpolicy", "clusterpropagationpolicies", "cpp") {
		c.fail("captures", "takes propagationpolicy/NAME or clusterpropagationpolicy/NAME, not %s", e.Policy)
	}
	if e.Objects == nil {
		c.fail("captures", "asserts nothing; add objects, or objects: [] for none")
	}
	for _, ref := range e.Objects {
		c.ref("objects", ref)
	}
}

func (c expectCheck) object(e *ExpectObject) {
	c.ref("object", e.Ref)
	var fields map[string]json.RawMessage
	switch {
	case e.Matches == nil && !e.Absent:
		c.fail("object", "asserts nothing; add matches, or absent: true")
	case e.Matches == nil:
	case e.Absent:
		c.fail("absent", "an object cannot both be absent and match")
	case json.Unmarshal(e.Matches, &fields) != nil || len(fields) == 0:
		c.fail("matches", "must be a map with something in it, or it asserts nothing")
	}
}

func (c expectCheck) report(e *ExpectReport) {
	c.ref("report", e.Ref)
	c.check("result", reportResults.check(e.Result))
	if c.topology.KyvernoOf(c.cluster) == nil {
		c.fail("report", "needs Kyverno; %s", kyvernoFix(c.cluster, c.isFleet()))
	}
}
