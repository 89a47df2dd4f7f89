package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// MaxReplicas bounds the Pods that one workload may ask for.
const MaxReplicas = 50_000

// Bound is one end of an autoscaler's range.
type Bound string

// The ends of an autoscaler's range.
const (
	MinReplicasBound Bound = "min"
	MaxReplicasBound Bound = "max"
)

// size is a value of scale.
type size ScaleTarget

func sizeShapes() []shape {
	bound := mapped(func(word Bound) size { return size{Bound: word} })
	bound.words = []string{string(MinReplicasBound), string(MaxReplicasBound)}
	return []shape{mapped(func(replicas int) size { return size{Replicas: replicas} }), bound}
}

func scaleTarget(ref Ref, written size) (ScaleTarget, error) {
	written.Ref = ref
	return ScaleTarget(written), nil
}

func (r Ref) isAutoscaler() bool {
	return r.is("autoscaling", "hpa", "horizontalpodautoscaler", "horizontalpodautoscalers") ||
		r.is("autoscaling.karmada.io", "fhpa", "federatedhpa", "federatedhpas")
}

func (c actionCheck) scale(target ScaleTarget) {
	c.target(target.Ref)
	at := c.atRef(target.Ref)
	switch {
	case target.Replicas < 0:
		c.errs.Addf(at, "the replicas of %s cannot be negative", target.Ref)
	case target.Ref.isAutoscaler() && target.Bound != MinReplicasBound && target.Bound != MaxReplicasBound:
		c.errs.Addf(at, "an autoscaler is scaled to min or max; for a number, scale its target")
	case !target.Ref.isAutoscaler() && target.Bound != "":
		c.errs.Addf(at, "%s is for an autoscaler, such as hpa/%s", target.Bound, target.Ref.Name)
	}
	c.errs.Add(at, c.step.CheckReplicas(target.Ref.Name, int64(target.Replicas)))
}

func (s *Step) checkReplicasOf(object Object) error {
	kind := object.GroupVersionKind()
	if !workload.Is(result.ObjectID{Group: kind.Group, Kind: kind.Kind}) {
		return nil
	}
	return s.checkReplicasIn(object.GetName(), object.Object)
}

// checkReplicasIn reads a workload, or a patch.
func (s *Step) checkReplicasIn(name string, content map[string]any) error {
	switch count := cmp.Or(nested(content, "spec", "replicas"), nested(content, "spec", "parallelism")).(type) {
	case int64:
		return s.CheckReplicas(name, count)
	case float64:
		return s.CheckReplicas(name, int64(count))
	}
	return nil
}

// CheckReplicas refuses more than [MaxReplicas], unless the step expects the cluster to refuse them.
func (s *Step) CheckReplicas(name string, count int64) error {
	refused := slices.ContainsFunc(s.Expect, func(e Expectation) bool {
		admission, ok := e.(*ExpectAdmission)
		return ok && admission.Verdict != result.Admitted && admission.Ref.Name == name
	})
	if count <= MaxReplicas || refused {
		return nil
	}
	return fmt.Errorf("%s asks for %d Pods, and the limit is %d", name, count, MaxReplicas)
}
