package kyvernotest

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/kyvernoapi"
)

// What follows explains a disagreement. It decides none.

var word = regexp.MustCompile(`[A-Za-z]\w+`)

// filledIn names the fields that the API server adds to the resource and that the policy mentions.
func (r *run) filledIn(ctx context.Context, e expectation) (string, error) {
	plain, err := r.withDefaults(ctx, e.resource)
	if err != nil || plain.object == nil {
		return "", err
	}
	mentioned := sets.New(word.FindAllString(e.policy.text, -1)...)
	written, filled := fieldsOf(e.resource.Unstructured), map[string]string{}
	held := sets.New[string]()
	for field := range written {
		held.Insert(field.ancestry()...)
	}
	for field, value := range fieldsOf(plain.object) {
		// The outermost of the fields that were added stands for all that is in it.
		ancestry := field.ancestry()
		i := slices.IndexFunc(ancestry, func(outer string) bool { return !held.Has(outer) })
		if i < 0 || field.isAssigned() {
			continue
		}
		if names := word.FindAllString(ancestry[i], -1); len(names) > 0 && mentioned.Has(names[len(names)-1]) {
			if filled[ancestry[i]] = ancestry[i]; i == len(ancestry)-1 {
				filled[ancestry[i]] += ": " + value
			}
		}
	}
	if len(filled) == 0 {
		return "", nil
	}
	return "the policy mentions what the API server fills in and the file leaves out: " + listed(slices.Sorted(maps.Values(filled))), nil
}

// unstated names what the files leave out, with which Kyverno's CLI goes its own way.
func (r *run) unstated(e expectation) string {
	switch {
	case e.patched != nil && !slices.ContainsFunc(e.patched, func(object scenario.Object) bool { return written(object) == written(e.resource) }):
		return "patchedResources has no object of this name, so Kyverno's CLI passes over the result"
	case r.user.name() == "" && strings.Contains(e.policy.text, "request.userInfo"):
		return "the policy reads request.userInfo, and with no userinfo in the test it is " + r.senderName()
	}
	return ""
}

func (r *run) whyNoMatch(e expectation, o *outcome, filled string) string {
	const lenient = "Kyverno's CLI lets any result pass for a resource that is not matched"
	if filter := r.filterOf(o.last.Object); filter != "" {
		return "Kyverno's resource filter " + filter + " exempts it from every policy"
	}
	others := sets.New[string]()
	for _, reported := range slices.Concat(o.entries, o.audited) {
		if reported.of(e.policy) {
			others.Insert(fmt.Sprintf("%s (%s)", reported.Rule, reported.Result))
		}
	}
	if others.Len() > 0 {
		return sentences("the rule does not match the resource, which has results from "+listed(sets.List(others)), lenient)
	}
	if kyvernoapi.ActsInBackground(e.policy.Unstructured) {
		return sentences("Kyverno did nothing for the resource: the rule does not apply, or failed in the background", filled)
	}
	return sentences(fmt.Sprintf("the policy does not apply to a %s of the resource by %s", e.operation, r.senderName()), filled, lenient)
}

func (r *run) senderName() string {
	if name := r.user.name(); name != "" {
		return name
	}
	return "a user with no groups or roles"
}

var resourceFilter = regexp.MustCompile(`\[([^,\]]*),([^,\]]*),([^,\]]*)\]`)

// filterOf finds the entry of Kyverno's resourceFilters that covers an object.
func (r *run) filterOf(id result.ObjectID) string {
	if id.Kind == "Namespace" {
		id.Namespace = id.Name
	}
	matches := func(pattern, text string) bool {
		matched, _ := path.Match(pattern, text)
		return matched
	}
	for _, object := range r.cluster.Objects(corev1.Resource("configmaps")) {
		config, ok := object.(*corev1.ConfigMap)
		if !ok || config.Namespace != "kyverno" || config.Name != "kyverno" {
			continue
		}
		for _, f := range resourceFilter.FindAllStringSubmatch(config.Data["resourceFilters"], -1) {
			if matches(strings.TrimSuffix(f[1], "/*"), id.Kind) && matches(f[2], id.Namespace) && matches(f[3], id.Name) {
				return f[0]
			}
		}
	}
	return ""
}

func listed(items []string) string {
	const shown = 5
	if len(items) > shown {
		items = append(items[:shown:shown], fmt.Sprintf("and %d more", len(items)-shown))
	}
	return strings.Join(items, ", ")
}
