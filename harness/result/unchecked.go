package result

import "slices"

// Stuck reports whether the Pod neither runs nor has finished.
func (p *Pod) Stuck() bool { return p.State != Running && p.State != Finished }

// Unchecked returns the clusters after the step with only what is wrong in them and that no check
// names: Pods that do not run, controllers' refused requests, and what was not placed.
func (s Step) Unchecked() []Cluster {
	return s.wrong(func(c Check) bool { return c.Skipped == "" }, false)
}

// Expected returns the clusters after the step with only the Pods that do not run, and the
// controllers' refused requests, that a check which held names.
func (s Step) Expected() []Cluster {
	return s.wrong(func(c Check) bool { return c.Skipped == "" && !c.Failed() }, true)
}

// wrong keeps what is wrong and is named by the checks that count, or else what is not.
func (s Step) wrong(counts func(Check) bool, named bool) []Cluster {
	if s.Observation == nil {
		return nil
	}
	pods, refused := map[PodID]bool{}, map[WorkloadID]bool{}
	for _, check := range s.Checks {
		if !counts(check) {
			continue
		}
		for _, id := range check.Focus.Pods {
			pods[id] = true
		}
		for _, id := range check.Focus.Refused {
			refused[id] = true
		}
	}
	var clusters []Cluster
	for _, whole := range s.Observation.Clusters {
		part := Cluster{Name: whole.Name}
		if !named {
			part.NotPlaced = whole.NotPlaced
		}
		for i := range whole.Pods {
			pod := &whole.Pods[i]
			if pod.Stuck() && pods[PodID{whole.Name, pod.Namespace, pod.Name}] == named {
				part.Pods = append(part.Pods, *pod)
			}
		}
		for _, w := range whole.Workloads {
			// A Deployment repeats the refusal of its ReplicaSet, and a check may name either.
			related := func(other Workload) bool {
				kin := other.ID == w.ID || slices.Contains(other.Owners, w.ID) || slices.Contains(w.Owners, other.ID)
				return kin && refused[WorkloadID{whole.Name, other.ID}]
			}
			if w.Refused != "" && slices.ContainsFunc(whole.Workloads, related) == named {
				part.Workloads = append(part.Workloads, w)
			}
		}
		for _, r := range whole.Refusals {
			if refused[WorkloadID{whole.Name, r.Object}] == named {
				part.Refusals = append(part.Refusals, r)
			}
		}
		if len(part.Pods)+len(part.Workloads)+len(part.Refusals)+len(part.NotPlaced) > 0 {
			clusters = append(clusters, part)
		}
	}
	return clusters
}
