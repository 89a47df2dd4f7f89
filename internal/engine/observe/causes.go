package observe

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

// wordings has the scheduler's phrases for each cause, in every supported version. A reason takes
// the first that it contains, so the loose ones for volumes come last.
var wordings = []struct {
	cause   result.Cause
	phrases []string
}{
	{result.CauseTaint, []string{"untolerated taint"}},
	{result.CauseResources, []string{"Insufficient ", "Too many pods"}},
	{result.CauseCordoned, []string{"were unschedulable"}},
	// Despite its words, "pod affinity terms conflict" is about the node names in node affinity.
	{result.CauseNodeAffinity, []string{"Pod's node affinity", "scheduler-enforced node affinity", "[NodeAffinity", "pod affinity terms conflict"}},
	{result.CausePodAntiAffinity, []string{"anti-affinity rules"}},
	{result.CausePodAffinity, []string{"pod affinity rules"}},
	{result.CauseTopologySpread, []string{"topology spread constraints"}},
	{result.CausePorts, []string{"free ports"}},
	{result.CauseDevices, []string{
		"cannot allocate all claims", "resourceclaim", "ResourceClaim", "resource claim", "device class", "allocate devices",
	}},
	{result.CauseVolume, []string{"volume", "Volume", "no available disk", "enough free storage"}},
}

// noClaim stands for the verdict on a Pod that the scheduler does not so much as queue.
const noClaim = "a ResourceClaim that it needs does not exist, or is being deleted"

// causesIn reads the causes in a verdict such as "0/3 nodes are available: 1 A, 2 B. preemption: ...".
// What follows the first sentence is about preemption, and says nothing of why the Pod does not fit.
func causesIn(verdict string) []result.Cause {
	_, reasons, tried := strings.Cut(verdict, "nodes are available: ")
	if !tried && verdict == noClaim {
		return []result.Cause{result.CauseDevices}
	}
	reasons, _, _ = strings.Cut(reasons, "preemption: ")
	// Nor does a sentence from the plugin that would have freed devices.
	reasons, _, _ = strings.Cut(reasons, ". ")
	found := map[result.Cause]bool{}
	for reason := range strings.SplitSeq(reasons, ", ") {
		for _, wording := range wordings {
			if slices.ContainsFunc(wording.phrases, func(phrase string) bool { return strings.Contains(reason, phrase) }) {
				found[wording.cause] = true
				break
			}
		}
	}
	return slices.DeleteFunc(result.Causes(), func(cause result.Cause) bool { return !found[cause] })
}
