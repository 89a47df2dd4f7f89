package drill

import (
	"cmp"
	"slices"
	"strings"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// standing is how one workload does, in all clusters together.
type standing struct {
	id            result.ObjectID
	wanted, ready int
	// missing are its Pods that are not ready and have not succeeded.
	missing        []clusterPod
	refused, stuck string
	// undelivered is why Karmada has put none of it, or too little, where it can run.
	undelivered string
}

type clusterPod struct {
	*result.Pod
	cluster string
}

// serving lists the clusters that run Pods, but for a member that is lost.
func serving(seen *result.Observation, lost string) []*result.Cluster {
	return slices.DeleteFunc(workload.Clusters(seen), func(cluster *result.Cluster) bool { return lost != "" && cluster.Name == lost })
}

func standings(seen *result.Observation, lost string) map[result.ObjectID]*standing {
	all := map[result.ObjectID]*standing{}
	of := func(id result.ObjectID) *standing {
		all[id] = cmp.Or(all[id], &standing{id: id})
		return all[id]
	}
	for _, cluster := range serving(seen, lost) {
		for _, w := range workload.All(cluster) {
			if w.Exists {
				of(w.ID).add(cluster.Name, w)
			}
		}
	}
	if len(seen.Clusters) == 1 {
		return all
	}
	// Copies in several members may well have more than the control plane asks for, but not fewer.
	for _, w := range workload.All(seen.Cluster(clusters.ControlPlane)) {
		s := of(w.ID)
		if w.Desired <= s.wanted {
			continue
		}
		s.wanted, s.undelivered = w.Desired, "Karmada has not delivered all of its replicas"
		if lost != "" {
			s.undelivered = "Karmada does not move its replicas out of " + lost + ": that takes the Failover feature and a NoExecute taint"
		}
		for _, p := range seen.Propagations {
			if p.Object == w.ID && p.Message != "" {
				s.undelivered = p.Message
			}
		}
	}
	return all
}

func (s *standing) add(cluster string, w *workload.Workload) {
	s.wanted, s.refused = s.wanted+w.Desired, cmp.Or(s.refused, w.Refused)
	if w.Rollout == result.RolloutStuck {
		s.stuck = w.RolloutMessage
	}
	for _, pod := range w.Pods {
		switch {
		case pod.Ready:
			s.ready++
		case pod.Succeeded():
			continue
		default:
			s.missing = append(s.missing, clusterPod{pod, cluster})
		}
		// No controller that runs here says how many of these there should be.
		if w.ID.Kind == "Pod" || !workload.Is(w.ID) {
			s.wanted++
		}
	}
}

// isBatch is for work that ends, and so is not expected to be ready.
func (s *standing) isBatch() bool { return s.id.Group == "batch" }

// unplaced lists its Pods that have no node, or cannot start on theirs.
func (s *standing) unplaced() []clusterPod {
	return slices.DeleteFunc(slices.Clone(s.missing), func(pod clusterPod) bool {
		return pod.State != result.Pending && pod.State != result.Unattended && pod.State != result.NotStarted
	})
}

func (s *standing) isBroken() bool {
	return len(s.unplaced()) > 0 || s.refused != "" || !s.isBatch() && s.ready < s.wanted
}

// shortfall says why it lacks Pods, and which of its rules is behind that.
func (s *standing) shortfall() (why string, behind rule) {
	if pods := s.unplaced(); len(pods) > 0 {
		// What follows is about preemption, and says nothing of why the Pod does not fit.
		verdict, _, _ := strings.Cut(pods[0].Message, " preemption: ")
		verdict, _, _ = strings.Cut(verdict, " no new claims to deallocate")
		return verdict, ruleOf(pods[0].Causes)
	}
	if s.refused != "" {
		return s.refused, rule{}
	}
	for _, pod := range s.missing {
		switch {
		case pod.State == result.Terminating && s.id.Kind == "StatefulSet":
			return pod.Name + ": " + pod.Message + ", and a StatefulSet replaces no Pod until it is gone", rule{}
		case pod.State == result.Unreachable:
			return pod.Name + ": " + pod.Message, rule{pod: []string{"tolerations"}}
		case pod.State != result.Terminating:
			return pod.Name + ": " + cmp.Or(pod.Message, "it runs, and is not ready"), rule{}
		}
	}
	return cmp.Or(s.undelivered, s.stuck, "nothing replaces its Pods"), rule{}
}
