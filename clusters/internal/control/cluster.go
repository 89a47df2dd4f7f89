package control

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/converge"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/scheduler"
	"github.com/landfall/landfall/clusters/internal/turns"
)

// Kubelets is the provider's part of a cluster.
type Kubelets interface {
	// Name is how messages refer to them.
	Name() string
	Add(ctx context.Context, nodes []clusters.Node) error
	// Remove takes away the machines. The caller deletes their Node objects and Pods.
	Remove(ctx context.Context, names []string) error
	// Pause makes the machines stop at once, with no word to the cluster, and Resume lets them go on.
	Pause(ctx context.Context, names []string) error
	Resume(ctx context.Context, names []string) error
	// StartProblem says why a bound Pod cannot start. It is empty if it has, or may yet.
	StartProblem(pod *corev1.Pod) string
}

// SimulatedKubelets are kubelets behind the gateway, which run no container and mount no volume.
type SimulatedKubelets interface {
	// Program is what makes their requests.
	Program() *Program
	// Waiting lists the Pods that could not start when they were last looked at, and now can.
	Waiting() []*journal.Entry
}

// Cluster implements [clusters.Cluster] and [Participant].
type Cluster struct {
	Run     *Run
	Plan    Plan
	Journal *journal.Journal
	Gateway *gateway.Gateway
	// Client has an administrator's rights.
	Client kubernetes.Interface
	// Turns is nil for Karmada's control plane, which has no Pods.
	Turns *turns.Turns
	// Kubelets is set by the provider, unless the cluster is Karmada's control plane.
	Kubelets Kubelets

	admin       *rest.Config
	kubeconfig  string
	programs    sync.Map // of *Program, by name
	controllers *controllers
	scheduler   *scheduler.Scheduler
	checker     converge.Checker
	barriers    []*Barrier
	// webhooks are those of the barriers that cover webhook configurations.
	webhooks     []*Barrier
	volumes      *provisioner
	refusals     *refusals
	podCollector *podCollector
	// provenRoles is the last edit of a role or binding that the authorizer is known to have.
	provenRoles atomic.Int64
	// definitions is the last edit of a CRD before the first scenario.
	definitions int64
	outage      outage
	// nodes has each node of the plan as it was stored, to tell one that nobody has touched since.
	nodes map[string]plannedNode
}

// Attach starts the controllers and the scheduler for an API server that need not be up yet.
// They wait at the gateway until it is opened. The cluster owns the journal from then on.
func Attach(run *Run, plan Plan, admin *rest.Config, j *journal.Journal) (*Cluster, error) {
	c := &Cluster{Run: run, Plan: plan, Journal: j, admin: admin}
	if err := c.attach(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) attach() (err error) {
	config := c.RESTConfig()
	config.ContentType, config.WarningHandler = runtime.ContentTypeProtobuf, rest.NoWarnings{}
	if c.Client, err = kubernetes.NewForConfig(config); err != nil {
		return err
	}
	if c.kubeconfig, err = c.Run.WriteKubeconfig(cmp.Or(c.Plan.Name, "control-plane")+".admin", c.admin); err != nil {
		return err
	}
	if c.Gateway, err = gateway.Start(c.Run.Authority, c.admin, c.Journal, c.Run.Changed); err != nil {
		return err
	}
	c.Gateway.KeepEvents.Store(c.Plan.Events)
	c.refusals = &refusals{journal: c.Journal, all: map[types.UID]map[refusalKey]refusal{}}
	c.podCollector = &podCollector{cluster: c, removed: map[string]bool{}}
	if c.podCollector.client, err = c.standIn(podGC, gateway.As("system:serviceaccount:kube-system:"+podGC)); err != nil {
		return err
	}
	if !c.Plan.Karmada {
		c.prepareTurns()
	}
	if c.controllers, err = startControllers(c); err != nil {
		return err
	}
	c.barriers = c.builtinBarriers()
	c.checker = converge.Checker{
		Journal: c.Journal, StoresOnly: c.Plan.Karmada,
		Refused:     func(object types.UID) bool { return len(c.refusals.of(object)) > 0 },
		Deciding:    func(pod *corev1.Pod) bool { return c.scheduler.Deciding(pod) },
		Held:        func(pod *corev1.Pod) bool { return c.Turns.Holds(pod) },
		Failed:      c.HasFailed,
		CannotStart: func(pod *corev1.Pod) bool { return c.Kubelets.StartProblem(pod) != "" },
	}
	if c.Plan.Karmada {
		return nil
	}
	if c.volumes, err = startProvisioner(c); err != nil {
		return err
	}
	return c.startScheduler(c.schedulerSettings())
}

// standIn returns a client for a controller that Landfall plays itself.
func (c *Cluster) standIn(name string, identity func(*http.Request) (string, []string)) (kubernetes.Interface, error) {
	config, err := c.Gateway.Admit(gateway.Client{
		Name: c.Plan.Label(name), Identity: identity, Wrap: func(next http.Handler) http.Handler { return c.NoteRefusals(name, next) },
	})
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return kubernetes.NewForConfig(config)
}

// Close releases what the cluster holds in this process. Its programs end with the run's group.
func (c *Cluster) Close() error {
	err := c.Journal.Close()
	if c.Gateway != nil {
		err = errors.Join(err, c.Gateway.Close())
	}
	return err
}

// Name implements [clusters.Cluster].
func (c *Cluster) Name() string { return c.Plan.Name }

// RESTConfig implements [clusters.Cluster].
func (c *Cluster) RESTConfig() *rest.Config { return rest.CopyConfig(c.admin) }

// Kubeconfig implements [clusters.Cluster].
func (c *Cluster) Kubeconfig() string { return c.kubeconfig }

// APIRevision implements [clusters.Cluster].
func (c *Cluster) APIRevision() int64 {
	return c.Journal.Edited(journal.Definitions, journal.APIServices)
}

// Existed implements [clusters.Cluster].
func (c *Cluster) Existed(resource schema.GroupResource, namespace, name string) bool {
	return c.Journal.Existed(journal.ResourceOf(resource).Key(namespace, name))
}

// Objects implements [clusters.Cluster].
func (c *Cluster) Objects(resource schema.GroupResource) []metav1.Object {
	return sorted(journal.List[metav1.Object](c.Journal, journal.ResourceOf(resource)))
}

// RuledOut implements [clusters.Cluster].
func (c *Cluster) RuledOut(ctx context.Context, pods []*corev1.Pod) ([][]clusters.Exclusion, error) {
	if c.scheduler == nil {
		return make([][]clusters.Exclusion, len(pods)), nil
	}
	ctx, cancel := c.Run.Group.Bind(ctx)
	defer cancel()
	return c.scheduler.RuledOut(ctx, pods)
}

// State reads the journal as it is.
func (c *Cluster) State() clusters.State {
	state := clusters.State{
		Nodes:       sorted(journal.List[*corev1.Node](c.Journal, journal.Nodes)),
		Pods:        sorted(journal.List[*corev1.Pod](c.Journal, journal.Pods)),
		Stopped:     c.Journal.Stopped(),
		Readiness:   c.Journal.Readiness(),
		Controllers: c.Journal.Controllers(),
		Refusals:    map[types.UID]string{},
	}
	for _, r := range c.refusals.list() {
		state.RefusedRequests = append(state.RefusedRequests, r.Refusal)
		if r.Verb == "create" {
			state.Refusals[r.Object.GetUID()] = r.Message
		}
	}
	for _, resource := range journal.Workloads {
		state.Workloads = append(state.Workloads, sorted(journal.List[metav1.Object](c.Journal, resource))...)
	}
	if c.scheduler != nil {
		state.Decisions, state.Schedulers = c.scheduler.Decisions(state.Pods), c.scheduler.Profiles
		state.Turns = c.Turns.Taken()
		state.NotStarted = map[types.UID]string{}
		for _, pod := range state.Pods {
			if problem := c.Kubelets.StartProblem(pod); problem != "" {
				state.NotStarted[pod.UID] = problem
			}
		}
	}
	if c.Plan.Federation != nil {
		state.Federation = c.Plan.Federation()
	}
	return state
}

func sorted[T metav1.Object](objects []T) []T {
	slices.SortFunc(objects, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return objects
}
