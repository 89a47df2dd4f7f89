package kyvernotest

import (
	"context"
	"encoding/json"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/kyvernoapi"
)

// entry is one result in an EphemeralReport.
type entry struct {
	Source, Policy, Rule, Message string
	Result                        status
	Properties                    map[string]string
}

// reports waits until Kyverno has finished with every request, and returns its new results by resource.
func (r *run) reports(ctx context.Context) (map[result.ObjectID][]entry, error) {
	if _, err := r.fleet.Settle(ctx, clusters.SettleOptions{Requests: true}); err != nil {
		return nil, err
	}
	entries := map[result.ObjectID][]entry{}
	for _, resource := range kyvernoapi.Reports {
		for _, object := range r.cluster.Objects(resource) {
			if r.read[object.GetUID()] || resource.Group != kyvernoapi.EphemeralGroup {
				continue
			}
			r.read[object.GetUID()] = true
			var report struct{ Spec struct{ Results []entry } }
			content, err := json.Marshal(object)
			if err == nil {
				err = json.Unmarshal(content, &report)
			}
			if err != nil {
				return nil, err
			}
			for _, e := range report.Spec.Results {
				entries[subjectOf(object)] = append(entries[subjectOf(object)], e)
				for _, target := range e.objects("patched-target") {
					entries[written(target)] = append(entries[written(target)], e)
				}
			}
		}
	}
	return entries, nil
}

func subjectOf(report metav1.Object) result.ObjectID {
	const prefix = "audit.kyverno.io/resource."
	labels := report.GetLabels()
	return idOf(labels[prefix+"group"], labels[prefix+"kind"], report.GetNamespace(), report.GetAnnotations()[prefix+"name"])
}

var objectInProperty = regexp.MustCompile(`/?([^\s;,]+), Kind=(\S+) Name=([^\s;]+)(?: Namespace=([^\s;]+))?`)

// objects returns the objects that a property names, with no content.
func (e entry) objects(property string) (objects []scenario.Object) {
	for _, match := range objectInProperty.FindAllStringSubmatch(e.Properties[property], -1) {
		objects = append(objects, newObject(match[1], match[2], match[4], match[3], nil))
	}
	return objects
}

func (e entry) generated() []scenario.Object { return e.objects("generated-resources") }

// of reports whether the entry is a result of the policy.
func (e entry) of(p *policy) bool {
	return e.Policy == p.key() && (e.Source == "kyverno") == p.hasRules()
}

// covers reports whether the entry is a result of the expectation's rule.
func (e expectation) covers(reported entry) bool {
	return reported.of(e.policy) && (e.rule == "" || covers(e.rule, reported.Rule))
}
