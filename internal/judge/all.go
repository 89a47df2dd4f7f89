package judge

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/workload"
)

// eachWorkload judges every workload of the set by itself, and names it in each of its mismatches.
func (j *judgement) eachWorkload(s *scope, e *scenario.ExpectPods) error {
	var held, failed []result.PodID
	var refused []result.WorkloadID
	var subjects []result.ObjectID
	for _, id := range j.workloadsIn(s, e.Pods.Namespace) {
		sel := j.selectIn(s, e.Pods, id)
		if isAtRest(sel, e) {
			continue
		}
		subjects = append(subjects, id)
		one := *j
		one.check = result.Check{}
		own := *e
		own.Pods = scenario.PodSet{Ref: scenario.Ref{Kind: strings.ToLower(id.Kind), Name: id.Name}}
		if len(sel.tops) == 0 {
			own.Rollout = ""
		}
		err := one.selected(s, sel, &own)
		if err != nil {
			return err
		}
		j.missing = one.missing
		for _, mismatch := range one.check.Mismatches {
			if sel.absence == "" {
				mismatch.Actual = id.String() + ": " + mismatch.Actual
			}
			j.check.Mismatches = append(j.check.Mismatches, mismatch)
		}
		refused = append(refused, one.check.Focus.Refused...)
		if one.check.Failed() {
			failed = append(failed, one.check.Focus.Pods...)
		} else {
			held = append(held, one.check.Focus.Pods...)
		}
	}
	j.check.Focus = result.Focus{LabelKeys: labelKeys(e), Pods: held, Refused: refused}
	if j.check.Failed() {
		j.check.Focus.Pods = failed
	}
	if len(subjects) == 0 {
		j.fail("pods", "a workload or a Pod to judge", "there is none", suggest(e.Pods.Namespace, j.namespacesIn(s)))
	}
	return nil
}

func (j *judgement) workloadsIn(s *scope, namespace string) []result.ObjectID {
	var ids []result.ObjectID
	seen := map[result.ObjectID]bool{}
	add := func(id result.ObjectID) {
		if !seen[id] && (namespace == "" || id.Namespace == namespace) {
			seen[id], ids = true, append(ids, id)
		}
	}
	for _, cluster := range s.clusters {
		for _, w := range workload.All(cluster) {
			// A bare Pod that was evicted is lost, whereas a workload that is gone was deleted.
			if w.Exists || w.ID.Kind == "Pod" {
				add(w.ID)
			}
		}
	}
	// A workload of Karmada's control plane counts even if no member has got it.
	if j.cluster == "" && len(j.members()) > 0 {
		for _, w := range workload.All(j.Observation.Cluster("")) {
			if w.Desired > 0 || w.ID.Kind == "DaemonSet" || w.ID.Kind == "Pod" {
				add(w.ID)
			}
		}
	}
	return ids
}

func (j *judgement) namespacesIn(s *scope) []string {
	var names []string
	for _, id := range j.workloadsIn(s, "") {
		names = append(names, id.Namespace)
	}
	return names
}

// isAtRest reports whether a workload rightly has no running Pod: it has done its work, or wants none.
// One that wants none is still judged if the expectation counts what it has or lost.
func isAtRest(sel *selection, e *scenario.ExpectPods) bool {
	refused := len(sel.refusals) > 0 || slices.ContainsFunc(sel.workloads, func(w *result.Workload) bool { return w.Refused != "" })
	active := slices.ContainsFunc(sel.pods, func(p pod) bool { return !p.Succeeded() })
	wants := slices.ContainsFunc(sel.workloads, func(w *result.Workload) bool { return w.Desired > 0 })
	switch {
	case refused || active || sel.absence != "":
		return false
	case len(sel.pods) > 0 || sel.id.Kind == "CronJob":
		return true
	}
	return !wants && sel.id.Kind != "Pod" && e.Running == nil && (e.Available == nil || len(sel.evicted) == 0) && (e.Evicted == nil || len(sel.evicted) == 0)
}
