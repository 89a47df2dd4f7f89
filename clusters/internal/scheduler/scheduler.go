// Package scheduler runs kube-scheduler, and gathers its evidence: from its log, from extenders
// that only listen, and from probe Pods that exist in its watch and nowhere else.
package scheduler

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"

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
	// Scores makes it log every score of every node.
	Scores bool
}

// Equal reports whether a scheduler with one of the settings serves for the other.
func (s Settings) Equal(other Settings) bool {
	return s.Scores == other.Scores && bytes.Equal(s.Config, other.Config)
}

// Home is the cluster that a scheduler serves.
type Home struct {
	Group   *process.Group
	Gateway *gateway.Gateway
	Journal *journal.Journal
	Changed *signal.Signal
}

// Scheduler is a running kube-scheduler.
type Scheduler struct {
	Home
	// Name is how messages refer to it.
	Name     string
	Settings Settings
	// Profiles are the scheduler names that it serves.
	Profiles []string

	// nodesSeen and refreshed are the journal's places when it last proved that it was up to date.
	nodesSeen journal.Mark
	refreshed int64

	mu       sync.Mutex
	evidence *evidence
	probes   map[string]*probe
	probed   int
}

// New returns a scheduler that has yet to be started.
func New(home Home, name string, settings Settings) *Scheduler {
	return &Scheduler{Home: home, Name: name, Settings: settings, evidence: newEvidence(), probes: map[string]*probe{}}
}

// Client is how the gateway treats the scheduler.
func (s *Scheduler) Client() gateway.Client {
	return gateway.Client{Identity: gateway.As("system:kube-scheduler"), Wrap: s.intercept, PodsLast: true}
}

// Configure writes the scheduler's configuration, and returns its arguments.
func (s *Scheduler) Configure(kubeconfig string, client *rest.Config) ([]string, error) {
	config, profiles, err := configure(s.Settings, kubeconfig, client)
	if err != nil {
		return nil, err
	}
	configPath, err := s.Group.WriteFile(s.Name+".json", config)
	if err != nil {
		return nil, err
	}
	verbosity := "--vmodule=eventhandlers=3,schedule_one=3"
	if s.Settings.Scores {
		verbosity = "--vmodule=eventhandlers=3,schedule_one=10"
	}
	s.Profiles = profiles
	return []string{"--config=" + configPath, "--secure-port=0", verbosity}, nil
}

func (s *Scheduler) intercept(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gateway.Parse(r)
		switch {
		case r.URL.Path == extenderPath+"/"+filterVerb:
			s.serveFilter(w, r)
		case r.URL.Path == extenderPath+"/"+preemptVerb:
			s.servePreempt(w, r)
		case request.Resource.Resource == "pods" && strings.HasPrefix(request.Name, probePrefix):
			gateway.Succeed(w)
		case request.Resource.Resource == "events" && r.Method == http.MethodPost && aboutProbe(r):
			gateway.Succeed(w)
		case request.Subresource == "binding":
			// The log names Pods, and names are reused. The binding says which Pod was meant.
			if binding := gateway.Peek(r); binding != nil {
				s.mu.Lock()
				s.evidence.binding(request.Namespace+"/"+request.Name, binding.GetUID())
				s.mu.Unlock()
			}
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
		len(pod.Spec.SchedulingGates) == 0 && slices.Contains(s.Profiles, pod.Spec.SchedulerName)
}

// Deciding reports whether the scheduler has yet to finish with the Pod.
func (s *Scheduler) Deciding(pod *corev1.Pod) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.evidence.attempts[nameOf(pod)] != nil {
		return true
	}
	return s.Responsible(pod) && verdictOn(pod) == nil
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
		if decision, ok := s.evidence.decisions[pod.UID]; ok {
			decisions[pod.UID] = decision
		}
	}
	return decisions
}

// Forget drops the evidence gathered so far.
func (s *Scheduler) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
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
