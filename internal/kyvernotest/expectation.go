package kyvernotest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/manifest"
)

// expectation is one expected result for one resource.
type expectation struct {
	// check is its subject and line, and its outcome if reading the files was enough to tell.
	check     result.Check
	policy    *policy
	rule      string
	resource  scenario.Object
	isTarget  bool
	operation operation
	want      status
	// patched and generated are all the objects of the files that it names, or nil if it names none.
	patched, generated []scenario.Object
}

func (e expectation) open() bool { return e.check.Skipped == "" && !e.check.Failed() }

func (r *reader) readResults() {
	entries := child(r.root, "results").Items()
	if len(entries) == 0 {
		r.expectations = []expectation{{check: result.Check{Subject: "results", Source: r.source, Skipped: "the test has no results"}}}
		return
	}
	named := map[string][]expectation{}
	for i, object := range slices.Concat(r.resources, r.targets) {
		named[object.GetName()] = append(named[object.GetName()], expectation{resource: object, isTarget: i >= len(r.resources)})
	}
	for _, node := range entries {
		before := len(r.errs)
		entry := decode[resultEntry](node, &r.errs)
		switch {
		case len(r.errs) > before:
		case entry.Policy == "":
			r.errs.Addf(node.Position(), "the result names no policy")
		case !slices.Contains(statuses, entry.Result):
			r.errs.Addf(child(node, "result").Position(), "result must be pass, fail, skip, warn or error")
		case entry.Operation != "" && !slices.Contains(operations, entry.Operation):
			r.errs.Addf(child(node, "operation").Position(), "operation must be CREATE, UPDATE or DELETE")
		default:
			r.readResult(node, entry, named)
		}
	}
	for _, object := range slices.Concat(r.given, r.targets, r.companions) {
		r.obstacle = cmp.Or(r.obstacle, r.outside(object))
	}
	if r.obstacle != "" {
		for i := range r.expectations {
			r.expectations[i].check.Skipped, r.expectations[i].check.Mismatches = r.obstacle, nil
		}
	}
	// Every resource is sent when a result is about a target.
	r.resources = slices.DeleteFunc(slices.Clone(r.resources), func(object scenario.Object) bool { return r.outside(object) != "" })
}

func (r *reader) readResult(node manifest.Node, entry resultEntry, named map[string][]expectation) {
	patched := r.objects(child(node, "patchedResources"))
	if entry.PatchedResource != "" {
		patched = r.objects(child(node, "patchedResource"))
	}
	generated := r.objects(child(node, "generatedResource"))
	if len(entry.GeneratedResources) > 0 {
		generated = r.objects(child(node, "generatedResources").Items()...)
	}
	r.given = append(r.given, r.objects(child(node, "cloneSourceResource"))...)
	add := func(at manifest.Node, name string, found []expectation) {
		subject := strings.TrimSuffix(entry.Policy+"/"+entry.Rule, "/") + ": "
		if len(found) == 0 {
			r.expectations = append(r.expectations, expectation{check: r.missingResource(result.Check{Subject: subject + name, Source: at.Position()}, name)})
		}
		for _, e := range found {
			e.check = result.Check{Subject: subject + written(e.resource).String(), Source: at.Position()}
			e.rule, e.want, e.operation, e.patched, e.generated = entry.Rule, entry.Result, entry.Operation, patched, generated
			r.complete(&e, entry.Policy)
			r.expectations = append(r.expectations, e)
		}
	}
	for _, item := range child(node, "resources").Items() {
		spec := resourceSpec{Kind: entry.Kind, Name: item.Value}
		if namespace, name, qualified := strings.Cut(item.Value, "/"); qualified {
			spec.Namespace, spec.Name = namespace, name
		}
		add(item, item.Value, spec.pick(named[spec.Name]))
	}
	for i, item := range child(node, "resourceSpecs").Items() {
		spec := entry.ResourceSpecs[i]
		add(item, spec.Name, spec.pick(named[spec.Name]))
	}
	if len(entry.Resources)+len(entry.ResourceSpecs) == 0 {
		var all []expectation
		for _, object := range r.resources {
			all = append(all, expectation{resource: object})
		}
		add(node, "any resource", resourceSpec{Kind: entry.Kind}.pick(all))
	}
}

// pick narrows by kind only where that leaves something. Kyverno's CLI ignores the kind, so files
// get it wrong.
func (s resourceSpec) pick(candidates []expectation) []expectation {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(e expectation) bool {
		id := written(e.resource)
		return s.Namespace != "" && s.Namespace != id.Namespace || s.Version != "" && s.Group != id.Group
	})
	kind := s.Kind[strings.LastIndex(s.Kind, "/")+1:]
	if exact := slices.DeleteFunc(slices.Clone(candidates), func(e expectation) bool { return e.resource.GetKind() != kind }); len(exact) > 0 {
		return exact
	}
	return candidates
}

func (r *reader) missingResource(check result.Check, name string) result.Check {
	payloads := slices.Concat(r.file.JSONPayloads, r.file.HTTPPayloads, r.file.EnvoyPayloads, []string{r.file.JSONPayload})
	if slices.Contains(payloads, name) || len(r.resources) == 0 && payloads[0] != "" {
		check.Skipped = "a payload is not a Kubernetes object"
		return check
	}
	check.Mismatches = []result.Mismatch{{
		Field: "resources", Expected: name, Actual: "no such resource", Why: "the test's resource files do not have it, which Kyverno's CLI lets pass",
	}}
	return check
}

// complete finds the expectation's policy and operation, and what keeps it from a verdict.
func (r *reader) complete(e *expectation, name string) {
	i := slices.IndexFunc(r.policies, func(p *policy) bool { return p.key() == name })
	if i < 0 {
		i = slices.IndexFunc(r.policies, func(p *policy) bool { return p.GetName() == name[strings.LastIndex(name, "/")+1:] })
	}
	if i < 0 {
		e.check.Mismatches = []result.Mismatch{{Field: "policy", Expected: name, Actual: "no such policy", Why: "the test's policy files do not have it"}}
		return
	}
	if e.policy = r.policies[i]; !e.policy.hasRules() {
		e.rule = ""
	} else if len(e.policy.rulesNamed(e.rule)) == 0 {
		e.check.Mismatches = []result.Mismatch{{
			Field: "rule", Expected: e.rule, Actual: "no such rule",
			Why: fmt.Sprintf("the policy has %s; Kyverno's CLI lets any result pass for a rule that does not exist", strings.Join(e.policy.ruleNames(), ", ")),
		}}
		return
	}
	if e.check.Skipped = cmp.Or(e.policy.obstacle, r.outside(e.resource)); e.check.Skipped == "" {
		e.check.Skipped = r.mocks.reproduce(e)
	}
	if e.operation = cmp.Or(e.operation, create); e.operation != create {
		e.check.Subject += " on " + string(e.operation)
	}
}
