package coverage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	required  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "preferredDuringSchedulingIgnoredDuringExecution"
)

func podSpec(kind string, spec cursor) {
	for _, label := range spec.at("nodeSelector").fields() {
		label.propose(fmt.Sprintf("drop the nodeSelector %s=%s", label.key(), label), label.to(nil))
	}
	nodeAffinity(spec.at("affinity", "nodeAffinity"))
	podAffinity(spec.at("affinity", "podAffinity"), "Pod affinity")
	podAffinity(spec.at("affinity", "podAntiAffinity"), "Pod anti-affinity")
	for _, toleration := range spec.at("tolerations").items() {
		if !isImplied(kind, toleration) {
			toleration.drop("the toleration of %s", taintOf(toleration))
		}
	}
	for _, constraint := range spec.at("topologySpreadConstraints").items() {
		spread(constraint)
	}
}

func requirementsOf(term cursor) (all []cursor, text string) {
	all = slices.Concat(term.at("matchExpressions").items(), term.at("matchFields").items())
	texts := make([]string, len(all))
	for i, requirement := range all {
		texts[i] = requirement.requirement()
	}
	return all, strings.Join(texts, " and ")
}

func nodeAffinity(affinity cursor) {
	terms := affinity.at(required, "nodeSelectorTerms")
	for _, term := range terms.items() {
		requirements, text := requirementsOf(term)
		switch {
		case terms.size() > 1:
			term.drop("the node affinity term %s", text)
		case len(requirements) == 1:
			// A term with nothing in it would match no node.
			requirements[0].propose("drop the node affinity "+text, affinity.at(required).to(nil))
		}
		for _, requirement := range requirements {
			if len(requirements) > 1 {
				requirement.drop("the node affinity expression %s", requirement.requirement())
			}
		}
	}
	for _, preference := range affinity.at(preferred).items() {
		_, text := requirementsOf(preference.at("preference"))
		preference.drop("the preference for %s", text)
	}
}

func podAffinity(affinity cursor, what string) {
	describe := func(term cursor) string {
		selector := term.at("labelSelector")
		_, text := requirementsOf(selector)
		for _, label := range selector.at("matchLabels").fields() {
			text += " " + label.key() + "=" + label.String()
		}
		return fmt.Sprintf("%s to %s by %s", what, cmp.Or(strings.TrimSpace(text), "any Pod"), term.at("topologyKey"))
	}
	for _, term := range affinity.at(required).items() {
		term.drop("the %s", describe(term))
	}
	for _, term := range affinity.at(preferred).items() {
		term.drop("the preferred %s", describe(term.at("podAffinityTerm")))
	}
}

func taintOf(toleration cursor) string {
	taint := corev1.Taint{
		Key: cmp.Or(toleration.at("key").String(), "every taint"), Value: toleration.at("value").String(),
		Effect: corev1.TaintEffect(toleration.at("effect").String()),
	}
	return strings.TrimSuffix(taint.ToString(), ":")
}

// isImplied reports whether Kubernetes would put the same toleration back.
func isImplied(kind string, toleration cursor) bool {
	taint := taintOf(toleration)
	lost := slices.Contains([]string{corev1.TaintNodeNotReady + ":NoExecute", corev1.TaintNodeUnreachable + ":NoExecute"}, taint)
	if kind != "DaemonSet" {
		return lost && toleration.at("tolerationSeconds").String() == "300"
	}
	key, barred := strings.CutSuffix(taint, ":NoSchedule")
	return lost || barred && slices.Contains([]string{
		corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable,
	}, key)
}

func spread(constraint cursor) {
	constraint.drop("the spread by %s", constraint.at("topologyKey"))
	constraint = constraint.in("the spread by %s", constraint.at("topologyKey"))
	// The rest only shifts the scores of a constraint that is not enforced.
	mode, minDomains := constraint.at("whenUnsatisfiable"), constraint.at("minDomains")
	if mode.String() != string(corev1.DoNotSchedule) {
		return
	}
	mode.propose("weaken DoNotSchedule to ScheduleAnyway", mode.to(string(corev1.ScheduleAnyway)), minDomains.to(nil))
	skew := constraint.at("maxSkew")
	if n, ok := skew.value.(int64); ok {
		skew.propose(fmt.Sprintf("raise maxSkew from %d to %d", n, n+1), skew.to(n+1))
	}
	unlessDefault(minDomains, "1")
	unlessDefault(constraint.at("nodeTaintsPolicy"), "Ignore")
	unlessDefault(constraint.at("nodeAffinityPolicy"), "Honor")
}

func unlessDefault(setting cursor, byDefault string) {
	if setting.String() != byDefault {
		setting.dropWhole()
	}
}
