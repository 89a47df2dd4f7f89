package scheduler

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"

	"github.com/landfall/landfall/clusters/internal/journal"
)

const (
	extenderPath   = "/landfall"
	filterVerb     = "filter"
	prioritizeVerb = "prioritize"
	preemptVerb    = "preempt"
)

func decode[T any](w http.ResponseWriter, r *http.Request) (args T, ok bool) {
	err := json.NewDecoder(r.Body).Decode(&args)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
	return args, err == nil
}

// serveFilter hears which nodes passed the filters. It rejects them all for a probe, which is
// never to be bound, and cuts them down to the scheduler's sample for any other Pod.
func (s *Scheduler) serveFilter(w http.ResponseWriter, r *http.Request) {
	args, ok := decode[extenderv1.ExtenderArgs](w, r)
	if !ok {
		return
	}
	if strings.HasPrefix(args.Pod.Name, probePrefix) {
		s.notePassed(args)
		_, _ = w.Write([]byte("{}"))
		return
	}
	feasible := slices.Sorted(slices.Values(*args.NodeNames))
	sample := s.sample(args.Pod, feasible)
	s.mu.Lock()
	// The scheduler goes straight to a nominated node, so the choice was made when the Pod preempted.
	c := s.evidence.cycles[args.Pod.UID]
	if c == nil || !c.preempted || !slices.Equal(feasible, []string{args.Pod.Status.NominatedNodeName}) {
		c = s.evidence.open(args.Pod.UID, feasible)
	}
	if len(sample) == 1 {
		c.node = sample[0]
	}
	s.mu.Unlock()
	_ = json.NewEncoder(w).Encode(extenderv1.ExtenderFilterResult{NodeNames: &sample})
}

// servePrioritize breaks a tie for the top score, and changes no other decision.
func (s *Scheduler) servePrioritize(w http.ResponseWriter, r *http.Request) {
	args, ok := decode[extenderv1.ExtenderArgs](w, r)
	if !ok {
		return
	}
	nodes := slices.Sorted(slices.Values(*args.NodeNames))
	// The scheduler picks at random among equals that an extender has scored.
	bonuses := make(extenderv1.HostPriorityList, len(nodes))
	for i, node := range nodes {
		bonuses[i].Host = node
	}
	switch steering := s.steerer(); {
	case s.Settings.Scaled == nil:
		if chosen := s.breakTie(r.Context(), args.Pod, nodes); chosen != "" {
			bonuses = extenderv1.HostPriorityList{{Host: chosen, Score: 1}}
		}
	case steering != nil:
		// All of these are less than the least lead that a scaled plugin can give.
		first, _ := slices.BinarySearch(nodes, steering.Favourite())
		for i := range nodes {
			bonuses[(first+i)%len(nodes)].Score = int64(len(nodes) - i)
		}
	}
	_ = json.NewEncoder(w).Encode(bonuses)
}

// breakTie returns one of the nodes that have the top score, or nothing to leave it to chance.
func (s *Scheduler) breakTie(ctx context.Context, pod *corev1.Pod, nodes []string) (chosen string) {
	parts, err := s.readScores(ctx)
	totals := totalsOf(parts)
	best := least(nodes, func(a, b string) int { return cmp.Compare(totals[b], totals[a]) })
	switch steering := s.steerer(); {
	case steering == nil:
	case s.extended:
		steering.Unsteered()
	default:
		chosen = steering.Node(pod, best, false)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Only a configuration of the user's can leave a Pod with no plugin to score it.
	if err != nil || len(totals) != len(nodes) && (len(totals) > 0 || len(s.Settings.Config) == 0) {
		s.fail("logged scores for %d of the %d nodes that %s could go to", len(totals), len(nodes), pod.Name)
	}
	if c := s.evidence.cycles[pod.UID]; c != nil {
		c.parts, c.best, c.node = parts, best, chosen
	}
	return chosen
}

// least returns the nodes that compare equal to the least of them.
func least(nodes []string, compare func(a, b string) int) []string {
	first := slices.MinFunc(nodes, compare)
	return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return compare(node, first) != 0 })
}

// servePreempt keeps one of the candidates that tie, with all that do not. A probe or a rehearsal keeps none.
func (s *Scheduler) servePreempt(w http.ResponseWriter, r *http.Request) {
	args, ok := decode[extenderv1.ExtenderPreemptionArgs](w, r)
	if !ok {
		return
	}
	candidates := args.NodeNameToMetaVictims
	if strings.HasPrefix(args.Pod.Name, probePrefix) || s.rehearsing.Load() {
		s.noteVictims(args)
		_, _ = w.Write([]byte("{}"))
		return
	}
	nodes, costs := slices.Sorted(maps.Keys(candidates)), map[string][]int64{}
	for node, victims := range candidates {
		costs[node] = s.cost(victims)
	}
	best := least(nodes, func(a, b string) int { return slices.Compare(costs[a], costs[b]) })
	if steering := s.steerer(); steering != nil {
		if len(s.Journal.Entries(journal.Nodes)) > leastSample {
			// A default scheduler looks for victims on a sample of such a cluster.
			steering.Unsteered()
		}
		for _, node := range without(best, steering.Node(args.Pod, best, true)) {
			delete(candidates, node)
		}
	}
	s.mu.Lock()
	c := s.evidence.open(args.Pod.UID, nodes)
	c.preempted, c.best = true, best
	s.mu.Unlock()
	_ = json.NewEncoder(w).Encode(extenderv1.ExtenderPreemptionResult{NodeNameToMetaVictims: candidates})
}

// cost is equal for two candidates when only their victims' start times could tell them apart. Its
// parts are in the order in which the scheduler compares them.
func (s *Scheduler) cost(victims *extenderv1.MetaVictims) []int64 {
	highest, sum := int64(math.MinInt64), int64(0)
	for _, victim := range victims.Pods {
		if entry := s.Journal.ByUID(types.UID(victim.UID)); entry != nil {
			priority := int64(corev1helpers.PodPriority(entry.Object().(*corev1.Pod)))
			highest, sum = max(highest, priority), sum+priority-math.MinInt32
		}
	}
	return []int64{victims.NumPDBViolations, highest, sum, int64(len(victims.Pods))}
}
