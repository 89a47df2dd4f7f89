package judge

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/builtin"
)

func (j *judgement) object(e *scenario.ExpectObject) error {
	cluster, id, err := j.subject("object", e.Ref)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(cluster.Objects, func(o result.Object) bool { return o.ID == id })
	// What a member must not receive has existed on the control plane.
	existed := at >= 0 || j.existed(j.cluster, id) || j.existed("", id)
	switch {
	case !existed:
		var names []string
		for _, request := range j.Observation.Requests {
			names = append(names, request.Object.String())
		}
		j.fail("object", id.String()+" is an object of this scenario", "it never existed", suggest(id.String(), names))
	case e.Absent && at >= 0:
		j.fail("absent", "absent", "it exists", "")
	case e.Absent:
	case at < 0:
		j.fail("object", "it exists", "absent", "it was refused, deleted or never delivered")
	case len(e.Matches) > 0:
		return j.matches(e, cluster.Objects[at])
	}
	return nil
}

func (j *judgement) matches(e *scenario.ExpectObject, object result.Object) error {
	var want map[string]any
	if json.Unmarshal(e.Matches, &want) != nil {
		return j.badInput("matches", "matches must be a map of fields")
	}
	var got unstructured.Unstructured
	if json.Unmarshal(object.Content, &got.Object) != nil {
		j.lacks("matches", "the stored form of "+object.ID.String()+" could not be read")
		return nil
	}
	root := field{schema: readSchema(object.Schema)}
	if typed, err := builtin.Scheme().New(got.GroupVersionKind()); err == nil {
		root.goType = reflect.TypeOf(typed)
	}
	m := matcher{secret: object.ID.Group == "" && object.ID.Kind == "Secret"}
	m.fields(root, want, got.Object)
	for i, d := range m.differences {
		if i == maxNames {
			j.fail("matches", "the other fields match", fmt.Sprintf("%d more differ", len(m.differences)-i), "")
			break
		}
		j.fail("matches", d.path+": "+d.want, d.path+": "+d.got, d.why)
	}
	return nil
}
