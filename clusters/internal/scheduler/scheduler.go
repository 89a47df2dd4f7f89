// Package scheduler runs kube-scheduler, steers it where it would pick at random, and gathers its
// evidence: from its log, from extenders, and from probe Pods that exist in its watch and nowhere else.
package scheduler

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/process"
	"github.com/landfall/landfall/clusters/internal/signal"
)

// Settings are what a scheduler cannot change without a restart.
type Settings struct {
	// Config is the user's KubeSchedulerConfiguration, if any.
	Config json.RawMessage
	// Scaled, if set, has each profile's plugins with their weights multiplied; see [Scale]. The
	// scheduler then logs no scores, which on a large cluster would be most of its work.
	Scaled map[string]json.RawMessage
}

// Equal reports whether a scheduler with one of the settings serves for the other.
func (s Settings) Equal(other Settings) bool {
	return (s.Scaled == nil) == (other.Scaled == nil) && bytes.Equal(s.Config, other.Config)
}

// Home is the cluster that a scheduler serves.
type Home struct {
	Group   *process.Group
	Gateway *gateway.Gateway
	Journal *journal.Journal
	Changed *signal.Signal
	// Echo writes a line to the end of the scheduler's log.
	Echo func(line string) error
	// Unprovisioned reports whether the volume for a claim has been refused.
	Unprovisioned func(claim types.UID) bool
}

// Scheduler is a running kube-scheduler.
type Scheduler struct {
	Home
	// Name is how messages refer to it.
	Name     string
	Settings Settings
	// Profiles are the scheduler names that it serves.
	Profiles []string

	// percentages has each profile's percentageOfNodesToScore, and extended is set if an extender of
	// the user's adds scores, which hides ties.
	percentages map[string]int
	extended    bool
	// nodesSeen is the journal's place when it last proved that it had every node.
	nodesSeen journal.Mark
	joiner    joiner

	rehearsing atomic.Bool

	mu       sync.Mutex
	evidence *evidence
	probes   map[string]*probe
	probed   int
	// steering is nil while the scheduler sees every Pod. Otherwise it sees those that are shown.
	steering Steering
	shown    map[types.UID]bool
	// named has, by workload, the nodes that it names for its first Pods.
	named map[types.UID][]*namedNode
	// nextSample is where its next sample of a large cluster's nodes starts, if nothing steers it.
	nextSample int
	// failure is why it can no longer be steered.
	failure error
}

// New returns a scheduler that has yet to be started.
func New(home Home, name string) *Scheduler {
	return &Scheduler{Home: home, Name: name, evidence: newEvidence(), probes: map[string]*probe{}, shown: map[types.UID]bool{}, named: map[types.UID][]*namedNode{}}
}

// Client is how the gateway treats the scheduler.
func (s *Scheduler) Client() gateway.Client {
	return gateway.Client{Identity: gateway.As("system:kube-scheduler"), Wrap: s.intercept, PodsLast: true, Shows: s.shows}
}

// Configure writes the scheduler's configuration, and returns its arguments.
func (s *Scheduler) Configure(kubeconfig string, client *rest.Config) ([]string, error) {
	config, err := s.configure(kubeconfig, client)
	if err != nil {
		return nil, err
	}
	configPath, err := s.Group.WriteFile(s.Name+".json", config)
	if err != nil {
		return nil, err
	}
	verbosity := "--vmodule=schedule_one=10"
	if s.Settings.Scaled != nil {
		verbosity = "--vmodule=schedule_one=3"
	}
	s.nodesSeen = journal.Mark{}
	return []string{"--config=" + configPath, "--secure-port=0", verbosity}, nil
}

func (s *Scheduler) intercept(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gateway.Parse(r)
		switch {
		case r.URL.Path == extenderPath+"/"+filterVerb:
			s.serveFilter(w, r)
		case r.URL.Path == extenderPath+"/"+prioritizeVerb:
			s.servePrioritize(w, r)
		case r.URL.Path == extenderPath+"/"+preemptVerb:
			s.servePreempt(w, r)
		case request.Resource.Resource == "pods" && strings.HasPrefix(request.Name, probePrefix):
			gateway.Succeed(w)
		case request.Resource.Resource == "events" && r.Method == http.MethodPost && aboutProbe(r):
			gateway.Succeed(w)
		case request.Subresource == "binding":
			if binding, ok := gateway.Peek(r).(*corev1.Binding); ok {
				s.noteBinding(binding)
			}
			fallthrough
		case request.Resource.Resource == "pods" && r.Method != http.MethodGet:
			if s.rehearsing.Load() {
				gateway.Succeed(w)
				return
			}
			next.ServeHTTP(w, r)
		case request.Resource.Resource == "pods" && request.Name == "" && !request.Watch && s.steered():
			// A list, after a restart, must not give away what the watch withholds.
			query := r.URL.Query()
			query.Set("fieldSelector", strings.TrimPrefix(query.Get("fieldSelector")+",spec.nodeName!=", ","))
			r.URL.RawQuery = query.Encode()
			next.ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func aboutProbe(r *http.Request) bool {
	event := gateway.Peek(r)
	return event != nil && strings.HasPrefix(event.GetName(), probePrefix)
}

// Responsible reports whether the Pod waits for this scheduler.
func (s *Scheduler) Responsible(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !journal.Finished(pod) &&
		len(pod.Spec.SchedulingGates) == 0 && slices.Contains(s.Profiles, pod.Spec.SchedulerName) && !s.lacksClaim(pod)
}

// Deciding reports whether the scheduler has yet to finish with the Pod.
func (s *Scheduler) Deciding(pod *corev1.Pod) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.evidence.underWay[nameOf(pod)] {
		return true
	}
	return s.steering == nil && s.Responsible(pod) && verdictOn(pod) == nil
}

// Ping returns once the scheduler has worked through its queue.
func (s *Scheduler) Ping(ctx context.Context) error {
	_, err := s.ask(ctx, sentinel(wantNames))
	return err
}

// Decisions returns the evidence for the Pods that have a node.
func (s *Scheduler) Decisions(pods []*corev1.Pod) map[types.UID]clusters.Decision {
	decisions := map[types.UID]clusters.Decision{}
	for _, pod := range pods {
		if s.Journal.Pinned(pod.UID) {
			decisions[pod.UID] = clusters.Decision{Pinned: true, Eligible: []string{pod.Spec.NodeName}}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pod := range pods {
		if decision, ok := s.evidence.decisions[pod.UID]; ok && pod.Spec.NodeName != "" {
			decisions[pod.UID] = decision
		}
	}
	return decisions
}

// Decision returns the evidence of a Pod's latest binding.
func (s *Scheduler) Decision(pod types.UID) clusters.Decision {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.evidence.decisions[pod]
}

// Placed returns the node that the scheduler has picked for a Pod in the present turn, which may
// not be bound yet, and the nodes that passed its filters, in any turn.
func (s *Scheduler) Placed(pod types.UID) (node string, eligible []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.evidence.cycles[pod]; c != nil {
		return c.node, c.eligible
	}
	return s.evidence.bound[pod], s.evidence.decisions[pod].Eligible
}

func (s *Scheduler) noteBinding(binding *corev1.Binding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.evidence.cycles[binding.UID]; c != nil && c.node != "" && c.node != binding.Target.Name {
		s.fail("bound %s to %s, although %s had the top score", binding.Name, binding.Target.Name, c.node)
	}
	s.evidence.bind(binding.UID, binding.Target.Name)
}

// fail is called under the lock. The scheduler ignores an extender's errors, so they are kept here.
func (s *Scheduler) fail(format string, args ...any) {
	problem := "does not work as Landfall relies on: it " + fmt.Sprintf(format, args...)
	s.failure = cmp.Or[error](s.failure, &clusters.ComponentError{Component: s.Name, Problem: problem})
}

// Forget drops the evidence gathered so far.
func (s *Scheduler) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.named)
	s.evidence = newEvidence()
}

func nameOf(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

func verdictOn(pod *corev1.Pod) *corev1.PodCondition {
	for i, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse &&
			condition.Reason != corev1.PodReasonSchedulingGated {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}
