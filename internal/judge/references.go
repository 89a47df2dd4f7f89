package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// Reference is how an expectation names an object of one cluster.
type Reference struct{ Cluster, Namespace, Kind, Name string }

// Referent is what a reference means on the running clusters.
type Referent struct {
	ID result.ObjectID
	// Existed is set if the object was ever stored, or sent by a step, in this scenario.
	Existed bool
	// Problem says why the reference means nothing, which is bad input.
	Problem string
}

func referenceTo(cluster string, ref scenario.Ref) Reference {
	return Reference{Cluster: cluster, Namespace: ref.Namespace, Kind: ref.Kind, Name: ref.Name}
}

// References lists the objects that a step's expectations name.
func References(step scenario.Step) []Reference {
	var all []Reference
	for _, expectation := range step.Expect {
		cluster := cmp.Or(expectation.Common().Cluster, step.Cluster)
		var here, onControlPlane []scenario.Ref
		switch e := expectation.(type) {
		case *scenario.ExpectPods:
			here = append(here, e.Pods.Ref)
			for _, relation := range []*scenario.Relation{e.With, e.ApartFrom} {
				if relation != nil {
					here = append(here, relation.Pods.Ref)
				}
			}
		case *scenario.ExpectAdmission:
			here = append(here, e.Ref)
		case *scenario.ExpectReport:
			here = append(here, e.Ref)
		case *scenario.ExpectObject:
			here, onControlPlane = append(here, e.Ref), append(onControlPlane, e.Ref)
		case *scenario.ExpectPropagation:
			onControlPlane = append(onControlPlane, e.Ref, policyRef(e.Policy))
		case *scenario.ExpectCaptures:
			onControlPlane = append(slices.Clone(e.Objects), e.Policy)
		}
		for _, ref := range here {
			all = append(all, referenceTo(cluster, ref))
		}
		for _, ref := range onControlPlane {
			all = append(all, referenceTo(clusters.ControlPlane, ref))
		}
	}
	// A selector, or a policy's bare name, refers to no kind.
	return slices.DeleteFunc(all, func(reference Reference) bool { return reference.Kind == "" })
}

// policyRef reads name, kind/name or namespace/kind/name.
func policyRef(policy string) scenario.Ref {
	parts := append([]string{"", ""}, strings.Split(policy, "/")...)
	parts = parts[len(parts)-3:]
	return scenario.Ref{Namespace: parts[0], Kind: parts[1], Name: parts[2]}
}

func (j *judgement) resolve(field, cluster string, ref scenario.Ref) (result.ObjectID, error) {
	referent, known := j.Referents[referenceTo(cluster, ref)]
	if !known {
		return result.ObjectID{}, &MissingEvidenceError{Source: j.source(field), Message: ref.String() + " was not looked up"}
	}
	if referent.Problem != "" {
		return result.ObjectID{}, &BadInputError{Source: cmp.Or(ref.Source, j.source(field)), Message: referent.Problem}
	}
	return referent.ID, nil
}

func (j *judgement) existed(cluster string, id result.ObjectID) bool {
	for reference, referent := range j.Referents {
		if reference.Cluster == cluster && referent.ID == id && referent.Existed {
			return true
		}
	}
	return false
}
