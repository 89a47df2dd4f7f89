package scheduler

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"

	"github.com/landfall/landfall/clusters/internal/journal/journaltest"
	"github.com/landfall/landfall/clusters/internal/signal"
)

// last steers every tie to the last node.
type last struct{ Steering }

func (last) Node(_ *corev1.Pod, best []string, _ bool) string { return best[len(best)-1] }

var web = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "uid"}}

// scoring returns a scheduler whose log has these scores, and lags behind its requests until it is echoed to.
func scoring(t *testing.T, scores map[string]int) *Scheduler {
	changed := &signal.Signal{}
	s := New(Home{Changed: changed, Journal: journaltest.Open(t, changed)}, "kube-scheduler")
	s.steering = last{}
	s.Echo = func(line string) error {
		go func() {
			s.Read([]byte("I] " + attempting))
			for node, score := range scores {
				s.Read(fmt.Appendf(nil, `I] "Plugin scored node for pod" pod="shop/web" plugin="NodeAffinity" node=%q score=%d`, node, score))
			}
			s.Read([]byte(line))
		}()
		return nil
	}
	return s
}

func call[T any](g Gomega, serve http.HandlerFunc, args T) string {
	body, err := json.Marshal(args)
	g.Expect(err).NotTo(HaveOccurred())
	answer := httptest.NewRecorder()
	serve(answer, httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body)))
	return answer.Body.String()
}

func schedule(g Gomega, s *Scheduler, target string, nodes ...string) (bonuses string) {
	args := extenderv1.ExtenderArgs{Pod: web, NodeNames: &nodes}
	call(g, s.serveFilter, args)
	bonuses = call(g, s.servePrioritize, args)
	s.noteBinding(&corev1.Binding{ObjectMeta: web.ObjectMeta, Target: corev1.ObjectReference{Name: target}})
	return bonuses
}

func TestTheBonusGoesOnlyToANodeWithTheTopScore(t *testing.T) {
	g, s := NewWithT(t), scoring(t, map[string]int{"a": 200, "b": 200, "c": 199})
	g.Expect(schedule(g, s, "b", "c", "a", "b")).To(MatchJSON(`[{"Host":"b","Score":1}]`))
	g.Expect(s.failure).NotTo(HaveOccurred())
	d := s.evidence.decisions["uid"]
	g.Expect(fmt.Sprint(d.Eligible, d.Tied, d.Scores)).To(Equal(
		"[a b c] [a] [{b 200 map[NodeAffinity:200]} {a 200 map[NodeAffinity:200]} {c 199 map[NodeAffinity:199]}]"))
}

func TestASchedulerThatCannotBeSteeredGivesNoVerdict(t *testing.T) {
	g, s := NewWithT(t), scoring(t, map[string]int{"a": 1, "b": 1})
	schedule(g, s, "a", "a", "b")
	g.Expect(s.failure).To(MatchError(ContainSubstring("bound web to a, although b had the top score")))

	s = scoring(t, nil)
	schedule(g, s, "b", "a", "b")
	g.Expect(s.failure).To(MatchError(ContainSubstring("logged scores for 0 of the 2 nodes")))
}

func TestPreemptionKeepsOneOfTheCheapestCandidates(t *testing.T) {
	g, s := NewWithT(t), scoring(t, nil)
	one, two := []*extenderv1.MetaPod{{UID: "x"}}, []*extenderv1.MetaPod{{UID: "y"}, {UID: "z"}}
	var kept extenderv1.ExtenderPreemptionResult
	g.Expect(json.Unmarshal([]byte(call(g, s.servePreempt, extenderv1.ExtenderPreemptionArgs{
		Pod:                   web,
		NodeNameToMetaVictims: map[string]*extenderv1.MetaVictims{"a": {Pods: one}, "b": {Pods: one}, "c": {Pods: two}, "d": {Pods: one, NumPDBViolations: 1}},
	})), &kept)).To(Succeed())
	g.Expect(slices.Sorted(maps.Keys(kept.NodeNameToMetaVictims))).To(Equal([]string{"b", "c", "d"}))
}

func TestSampleSizeIsTheSchedulers(t *testing.T) {
	for _, c := range []struct{ nodes, percentage, want int }{{150, 0, 100}, {300, 0, 144}, {1000, 0, 420}, {6000, 0, 300}, {1000, 15, 150}} {
		if got := sampleSize(c.nodes, c.percentage); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
