package coverage

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/workload"
)

// nothing is a name that no fixture has. A policy's only rule is pointed at it rather than
// dropped, since an empty policy is invalid and a missing one breaks the steps that name it.
const nothing = "landfall-matches-nothing"

func kyvernoPolicy(kind string, spec cursor) {
	if kind == "PolicyException" {
		for _, exception := range spec.at("exceptions").items() {
			exception.propose("drop the exception from "+exception.at("policyName").String(), exception.at("policyName").to(nothing))
		}
		match(spec)
		conditions(spec.at("conditions"), "the condition")
		return
	}
	rules, inherits := spec.at("rules"), false
	for _, rule := range rules.items() {
		if rules.size() > 1 {
			rule.drop("rule %s", rule.at("name"))
		} else if filters := filtersOf(rule.at("match")); len(filters) > 0 {
			var edits []edit
			for _, filter := range filters {
				edits = append(edits, filter.at("resources", "name").to(nil), filter.at("resources", "names").to([]any{nothing}))
			}
			rule.propose("drop rule "+rule.at("name").String(), edits...)
		}
		rule = rule.in("rule %s", rule.at("name"))
		match(rule)
		exclude(rule.at("exclude"))
		conditions(rule.at("preconditions"), "the precondition")
		validate := rule.at("validate")
		toAudit(validate.at("failureAction"))
		validate.at("anyPattern").dropEach("the pattern")
		validate.at("deny", "conditions", "any").dropEach("the condition")
		validate.at("deny", "conditions", "all").dropEach("the condition")
		if expressions := validate.at("cel", "expressions"); expressions.size() > 1 {
			validations(expressions)
		}
		inherits = inherits || validate.isSet() && !validate.at("failureAction").isSet()
	}
	if inherits {
		toAudit(spec.at("validationFailureAction"))
	}
}

func toAudit(action cursor) {
	if strings.EqualFold(action.String(), "Enforce") {
		action.propose("weaken Enforce to Audit", action.to("Audit"))
	}
}

// filtersOf has the entries of any or all, or the block itself in the older form.
func filtersOf(block cursor) []cursor {
	if filters := slices.Concat(block.at("any").items(), block.at("all").items()); len(filters) > 0 || !block.isSet() {
		return filters
	}
	return []cursor{block}
}

// isExcluded reports whether a rule's exclusions take back all of a kind.
func isExcluded(rule, kind cursor) bool {
	return slices.ContainsFunc(rule.at("exclude", "any").items(), func(filter cursor) bool {
		return filter.size() == 1 && filter.at("resources").size() == 1 && filter.at("resources", "kinds").has(kind.String())
	})
}

func match(rule cursor) {
	block := rule.at("match")
	block.at("any").dropEach("the match of")
	block.at("all").dropEach("the limit to")
	for _, filter := range filtersOf(block) {
		resources := filter.at("resources")
		kinds := resources.at("kinds")
		for _, kind := range kinds.items() {
			// Left with Pod alone, Kyverno would generate the rule for the controller again.
			controller, _ := workload.KindNamed(kind.String())
			regenerated := kinds.size() == 2 && kinds.has("Pod") && controller.Template != nil
			if kinds.size() > 1 && !regenerated && !isExcluded(rule, kind) {
				kind.drop("the match of kind %s", kind)
			}
		}
		for _, list := range []cursor{
			resources.at("namespaces"), resources.at("names"), resources.at("annotations"), filter.at("subjects"), filter.at("roles"), filter.at("clusterRoles"),
		} {
			list.dropEach("from " + list.key() + " the match of")
			list.drop("the limit to %s %s", list.key(), list)
		}
		resources.at("selector").selector()
		resources.at("namespaceSelector").selector()
	}
}

func exclude(block cursor) {
	if alternatives := block.at("any"); alternatives.isSet() {
		alternatives.dropEachOrWhole("the exclusion of", block)
	} else {
		block.drop("the exclusion of %s", block)
	}
	for _, filter := range filtersOf(block) {
		for _, list := range []cursor{filter.at("resources", "namespaces"), filter.at("resources", "names"), filter.at("subjects")} {
			list.dropEach("from " + list.key() + " the exclusion of")
		}
	}
}

func conditions(block cursor, what string) {
	for _, list := range []cursor{block, block.at("all"), block.at("any")} {
		list.dropEachOrWhole(what, list)
	}
}

func validations(list cursor) {
	for _, validation := range list.items() {
		if expression := validation.at("expression"); expression.String() != "true" {
			validation.propose("drop the validation "+expression.String(), expression.to("true"))
		}
	}
}

// celPolicy is for Kyverno's CEL kinds, and the API server's admission policies and their bindings.
func celPolicy(kind string, spec cursor) {
	validations(spec.at("validations"))
	for _, list := range []cursor{spec.at("mutations"), spec.at("generate")} {
		for _, item := range list.items() {
			off := item.to(nil)
			if list.size() == 1 {
				off = spec.at("matchConditions").to([]any{map[string]any{"name": nothing, "expression": "false"}})
			}
			item.propose("drop "+list.key()+"["+item.key()+"]", off)
		}
	}
	for _, condition := range spec.at("matchConditions").items() {
		if expression := condition.at("expression"); expression.String() != "true" {
			condition.propose("drop the match condition "+condition.at("name").String(), expression.to("true"))
		}
	}
	for _, scope := range []cursor{spec.at("matchConstraints"), spec.at("matchResources")} {
		scope.at("resourceRules").dropEach("the match of")
		for _, rule := range scope.at("resourceRules").items() {
			rule.at("resources").dropEach("the match of")
		}
		for _, rule := range scope.at("excludeResourceRules").items() {
			rule.drop("the exclusion of %s", rule)
		}
		scope.at("namespaceSelector").selector()
		scope.at("objectSelector").selector()
	}
	if actions := spec.at("validationActions"); actions.has("Deny") {
		actions.propose("weaken Deny to Audit", actions.to([]any{"Audit"}))
	}
	if kind == "PolicyException" {
		for _, policy := range spec.at("policyRefs").items() {
			policy.propose("drop the exception from "+policy.at("name").String(), policy.at("name").to(nothing))
		}
	}
}
