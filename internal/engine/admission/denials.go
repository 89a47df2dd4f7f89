package admission

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/landfall/landfall/harness/result"
)

// Each pattern starts where the API server's own words do, so that a value quoted in a
// validation error cannot pass for a denial.
const (
	forbidden = `(?s)^[^ ]+ (?:"[^"]*" )?is forbidden: `
	// A ValidatingAdmissionPolicy can name any reason for its denial, which leaves the text as it is.
	policyOpening = `(?s)^(?:[^ ]+ (?:"[^"]*" )?is forbidden: ValidatingAdmissionPolicy|policy) `
)

var webhookDenial = regexp.MustCompile(`(?s)^admission webhook "([^"]+)" denied the request(?::| without explanation)\s*(.*)`)

var builtinDeniers = []struct {
	pattern *regexp.Regexp
	// policy and rule are templates for the pattern's groups.
	policy, rule string
}{
	{regexp.MustCompile(policyOpening + `['"]([^'"]+)['"](?: with binding '([^']+)')? denied request: (?P<message>.*)`), "$1", "$2"},
	{regexp.MustCompile(forbidden + `(?P<message>violates PodSecurity "([a-z]+):.*)`), "PodSecurity", "$2"},
	{regexp.MustCompile(forbidden + `(?P<message>(?:exceeded|failed) quota: ([^,:]+).*)`), "$2", ""},
	{regexp.MustCompile(forbidden + `(?P<message>\[?(?:m..imum \S+ usage|\S+ max limit to request ratio) per .*)`), "LimitRange", ""},
	// A webhook's match condition that fails to evaluate. The answer does not say whose it is.
	{regexp.MustCompile(forbidden + `(?P<message>\[?expression '.*' resulted in error: .*)`), "matchConditions", ""},
}

// Denials names the policies in a refusal. It is empty for one that no policy made, such as that
// of a Pod whose service account or priority class does not exist.
func Denials(message string) []result.Denial {
	if groups := webhookDenial.FindStringSubmatch(message); groups != nil {
		return webhookDenials(groups[1], groups[2])
	}
	for _, denier := range builtinDeniers {
		if groups := denier.pattern.FindStringSubmatchIndex(message); groups != nil {
			expand := func(template string) string {
				return string(denier.pattern.ExpandString(nil, template, message, groups))
			}
			return []result.Denial{{Policy: expand(denier.policy), Rule: expand(denier.rule), Message: expand("$message")}}
		}
	}
	return nil
}

// webhookDenials falls back on the webhook's name, as when Kyverno rejects a policy.
func webhookDenials(webhook, reason string) []result.Denial {
	if strings.Contains(webhook, ".kyverno.svc") {
		for _, read := range []func(string) []result.Denial{blocked, failedMutation, failedPolicies} {
			if denials := read(reason); len(denials) > 0 {
				return denials
			}
		}
	}
	return []result.Denial{{Policy: webhook, Message: strings.TrimSpace(reason)}}
}

const blockedWords = " was blocked due to the following policies"

var blockedHeading = regexp.MustCompile(`^resource .*` + blockedWords + `\s*\n`)

// blocked reads the answer of validate rules, which is YAML: policy, rule, message.
func blocked(reason string) (denials []result.Denial) {
	heading := blockedHeading.FindString(reason)
	var policies map[string]map[string]string
	if heading == "" || yaml.Unmarshal([]byte(reason[len(heading):]), &policies) != nil {
		return nil
	}
	for _, policy := range slices.Sorted(maps.Keys(policies)) {
		for _, rule := range slices.Sorted(maps.Keys(policies[policy])) {
			denials = append(denials, result.Denial{Policy: policy, Rule: rule, Message: policies[policy][rule]})
		}
	}
	return denials
}

// plainly undoes the quoting and folding of that YAML, which differ between versions and would
// keep a Secret's value in a message from being recognised and hidden.
func plainly(message string, denials []result.Denial) string {
	heading, _, found := strings.Cut(message, blockedWords)
	if !found || denials[0].Rule == "" || !webhookDenial.MatchString(message) {
		return message
	}
	lines := []string{heading + blockedWords + "\n"}
	for i, denial := range denials {
		if i == 0 || denial.Policy != denials[i-1].Policy {
			lines = append(lines, denial.Policy+":")
		}
		lines = append(lines, "  "+denial.Rule+": "+denial.Message)
	}
	return strings.Join(lines, "\n")
}

var mutateRuleError = regexp.MustCompile(`(?s)^mutation policy (\S+) error: (?:failed to apply policy \S+ rules \[([^:]+): (.*)\]$|(.*))`)

// failedMutation reads the answer of a mutate rule that could not be applied.
func failedMutation(reason string) []result.Denial {
	groups := mutateRuleError.FindStringSubmatch(reason)
	if groups == nil {
		return nil
	}
	return []result.Denial{{Policy: groups[1], Rule: groups[2], Message: groups[3] + groups[4]}}
}

var (
	validatingEntry = regexp.MustCompile(`(?:^|; )Policy ([a-z0-9.-]+) (?:failed|error): `)
	mutatingErrors  = regexp.MustCompile(`(?s)^Resource: \S+, Kind: \S+, Errors: \[(.*)\]$`)
	mutatingEntry   = regexp.MustCompile(`(?:^| )Policy ([a-z0-9.-]+): `)
)

// failedPolicies reads the answers of the CEL kinds, which have no rules.
func failedPolicies(reason string) (denials []result.Denial) {
	entry := validatingEntry
	if groups := mutatingErrors.FindStringSubmatch(reason); groups != nil {
		entry, reason = mutatingEntry, groups[1]
	}
	starts := entry.FindAllStringSubmatchIndex(reason, -1)
	if len(starts) == 0 || starts[0][0] != 0 {
		return nil
	}
	for i, start := range starts {
		end := len(reason)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		denials = append(denials, result.Denial{Policy: reason[start[2]:start[3]], Message: reason[start[1]:end]})
	}
	// Kyverno lists them in no fixed order.
	slices.SortStableFunc(denials, func(a, b result.Denial) int { return strings.Compare(a.Policy, b.Policy) })
	return denials
}
