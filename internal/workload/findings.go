package workload

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

// OfDaemonSet reports whether a DaemonSet made the Pod, and so tied it to one node by an affinity of its own.
func OfDaemonSet(pod *result.Pod) bool {
	return len(pod.Owners) > 0 && pod.Owners[0].Group == "apps" && pod.Owners[0].Kind == "DaemonSet"
}

// Causes are the reasons why a Pod is Pending, without the affinity that a DaemonSet gives each of its Pods.
func Causes(pod *result.Pod) []result.Cause {
	if !OfDaemonSet(pod) || len(pod.Causes) < 2 {
		return pod.Causes
	}
	return slices.DeleteFunc(slices.Clone(pod.Causes), func(cause result.Cause) bool { return cause == result.CauseNodeAffinity })
}

// Reports has the cluster's PolicyReport entries with each Pod or ReplicaSet named as its workload. Kyverno
// reports on a workload through a rule that it derives from the one for Pods, and the two count as one.
func Reports(cluster *result.Cluster) []result.PolicyResult {
	top := map[result.ObjectID]result.ObjectID{}
	for i := range cluster.Pods {
		top[PodID(&cluster.Pods[i])] = Of(&cluster.Pods[i])
	}
	for _, w := range cluster.Workloads {
		top[w.ID] = Top(w.ID, w.Owners)
	}
	var entries []result.PolicyResult
	seen := map[result.PolicyResult]bool{}
	for _, entry := range cluster.Reports {
		if owner, owned := top[entry.Object]; owned {
			entry.Object = owner
		}
		entry.Rule = strings.TrimPrefix(strings.TrimPrefix(entry.Rule, "autogen-cronjob-"), "autogen-")
		key := entry
		key.Message = ""
		if !seen[key] {
			seen[key] = true
			entries = append(entries, entry)
		}
	}
	return entries
}

// Violations are the [Reports] that neither passed nor were skipped.
func Violations(cluster *result.Cluster) []result.PolicyResult {
	return slices.DeleteFunc(Reports(cluster), func(r result.PolicyResult) bool { return r.Result == "pass" || r.Result == "skip" })
}
