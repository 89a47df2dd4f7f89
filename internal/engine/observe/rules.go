package observe

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// nodeRules words what a Pod requires of a node's labels, so that a typo shows beside the nodes'.
func nodeRules(spec *corev1.PodSpec) string {
	affinity := ptr.Deref(ptr.Deref(spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{})
	var terms []string
	for _, term := range ptr.Deref(affinity.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{}).NodeSelectorTerms {
		var all []string
		for _, r := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			all = append(all, strings.TrimSuffix(fmt.Sprintf("%s %s [%s]", r.Key, r.Operator, strings.Join(r.Values, ", ")), " []"))
		}
		terms = append(terms, strings.Join(all, " and "))
	}
	selector, either := labels.Set(spec.NodeSelector).String(), strings.Join(terms, ", or ")
	if selector == "" || either == "" {
		return selector + either
	}
	return selector + "; and " + either
}
