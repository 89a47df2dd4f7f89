//go:build kind

package trust_test

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/internal/engine/api"
)

// How long a stock cluster must have been quiet. Nothing else says that it is done.
const (
	betweenRequests = 3 * time.Second
	afterAStep      = 10 * time.Second
	// longQuiet outlasts the backoffs of a short scenario, and the Pod garbage collector's minute.
	longQuiet = 90 * time.Second
	// afterAFailure is the node controller's grace period and a Pod's default toleration.
	afterAFailure = 6*time.Minute + 15*time.Second
)

// watched are the resources whose changes break the quiet.
var watched = []string{
	"pods.v1.", "nodes.v1.", "namespaces.v1.", "resourcequotas.v1.", "limitranges.v1.", "persistentvolumeclaims.v1.", "persistentvolumes.v1.",
	"replicationcontrollers.v1.", "deployments.v1.apps", "replicasets.v1.apps", "statefulsets.v1.apps", "daemonsets.v1.apps",
	"jobs.v1.batch", "cronjobs.v1.batch", "poddisruptionbudgets.v1.policy", "priorityclasses.v1.scheduling.k8s.io",
	"validatingadmissionpolicies.v1.admissionregistration.k8s.io", "validatingadmissionpolicybindings.v1.admissionregistration.k8s.io",
}

// stock has an engine take its steps on an untouched cluster. It is a provider, a fleet and a cluster
// in one, and lacks the methods that no comparable scenario needs.
type stock struct {
	clusters.Fleet
	clusters.Cluster
	*machines
	client  kubernetes.Interface
	dynamic dynamic.Interface
	stores  map[schema.GroupResource]cache.Store
	// baseline has what kubeadm made.
	baseline map[types.UID]bool
	// quiet is what the next step waits for, and notBefore when a failed node's Pods will have been evicted.
	quiet     time.Duration
	notBefore time.Time

	mu sync.Mutex
	// changed is the last change of any object, and governed the last that admission reads.
	changed, governed time.Time
	stopped           []*corev1.Pod
	readiness         []clusters.ReadinessChange
	controllers       map[types.UID]metav1.OwnerReference
}

func newStock(t *testing.T, name string) *stock {
	s := &stock{machines: newMachines(t, name), stores: map[schema.GroupResource]cache.Store{}, controllers: map[types.UID]metav1.OwnerReference{}}
	s.client, s.dynamic = kubernetes.NewForConfigOrDie(s.admin), dynamic.NewForConfigOrDie(s.admin)
	_, err := s.client.RbacV1().ClusterRoleBindings().Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: api.DefaultUser},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: api.DefaultUser}},
	}, metav1.CreateOptions{})
	must(t, err)
	// Its static Pods go on running, and the topology's nodes are then the only ones.
	must(t, s.client.CoreV1().Nodes().Delete(t.Context(), s.controlPlane, metav1.DeleteOptions{}))
	factory := informers.NewSharedInformerFactory(s.client, 0)
	for _, name := range watched {
		resource, _ := schema.ParseResourceArg(name)
		informer, err := factory.ForResource(*resource)
		must(t, err)
		s.stores[resource.GroupResource()] = informer.Informer().GetStore()
		_, err = informer.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { s.note(resource.Resource, nil, object) },
			UpdateFunc: func(was, is any) { s.note(resource.Resource, was, is) },
			DeleteFunc: func(object any) { s.note(resource.Resource, object, nil) },
		})
		must(t, err)
	}
	factory.Start(t.Context().Done())
	must(t, s.await(t.Context(), func() bool { return s.quietFor(afterAStep) }))
	s.baseline = map[types.UID]bool{}
	must(t, s.eachObject(t.Context(), func(_ dynamic.ResourceInterface, object metav1.Object) { s.baseline[object.GetUID()] = true }))
	return s
}

func (s *stock) note(resource string, was, is any) {
	object, known := cmp.Or(is, was).(metav1.Object)
	if !known || object.GetAnnotations()[corev1.MirrorPodAnnotationKey] != "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changed = time.Now()
	if slices.Contains([]string{"namespaces", "limitranges", "priorityclasses"}, resource) || strings.HasPrefix(resource, "validating") ||
		resource == "resourcequotas" && was == nil {
		s.governed = s.changed
	}
	if owner := metav1.GetControllerOf(object); owner != nil {
		s.controllers[object.GetUID()] = *owner
	}
	before, _ := was.(*corev1.Pod)
	after, _ := is.(*corev1.Pod)
	if ready := clusters.IsReady(after); ready != clusters.IsReady(before) {
		s.readiness = append(s.readiness, clusters.ReadinessChange{Pod: cmp.Or(after, before), Ready: ready, Order: int64(len(s.readiness))})
	}
	if before != nil && before.Status.Phase == corev1.PodRunning && before.DeletionTimestamp == nil && (after == nil || after.DeletionTimestamp != nil) {
		s.stopped = append(s.stopped, before)
	}
}

func (s *stock) quietFor(period time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.changed) >= period
}

func (*stock) await(ctx context.Context, done func() bool) error {
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) { return done(), nil })
}

func (*stock) Name() string                                          { return clusters.ControlPlane }
func (*stock) Prepare(context.Context, clusters.Spec) error          { return nil }
func (s *stock) Clusters() []clusters.Cluster                        { return []clusters.Cluster{s} }
func (*stock) Alive() context.Context                                { return context.Background() }
func (*stock) Diagnose(err error) error                              { return err }
func (s *stock) RESTConfig() *rest.Config                            { return rest.CopyConfig(s.admin) }
func (s *stock) StepConfig() *rest.Config                            { return s.RESTConfig() }
func (*stock) APIRevision() int64                                    { return 0 }
func (*stock) Existed(schema.GroupResource, string, string) bool     { return true }
func (*stock) EvictionOrder(pods []*corev1.Pod) ([]*corev1.Pod, int) { return pods, len(pods) }
func (*stock) NextNode(left []string) string                         { return append(left, "")[0] }

func (*stock) RuledOut(_ context.Context, pods []*corev1.Pod) ([][]clusters.Exclusion, error) {
	return make([][]clusters.Exclusion, len(pods)), nil
}

func (s *stock) BeginStep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readiness = nil
}

func (s *stock) Enforce(ctx context.Context) error {
	// The watch may not have told of the last request yet.
	time.Sleep(100 * time.Millisecond)
	return s.await(ctx, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return time.Since(s.governed) > 2*time.Second
	})
}

func (s *stock) Objects(resource schema.GroupResource) (objects []metav1.Object) {
	if store := s.stores[resource]; store != nil {
		for _, item := range store.List() {
			if object := item.(metav1.Object); object.GetAnnotations()[corev1.MirrorPodAnnotationKey] == "" {
				objects = append(objects, object)
			}
		}
	}
	slices.SortFunc(objects, func(a, b metav1.Object) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return objects
}

func (s *stock) Settle(ctx context.Context, options clusters.SettleOptions) ([]clusters.State, error) {
	began := time.Now()
	err := s.await(ctx, func() bool {
		quiet := s.quiet
		if options.Turns && !slices.ContainsFunc(s.Objects(corev1.Resource("pods")), underWay) {
			quiet = betweenRequests
		}
		return time.Since(began) >= betweenRequests && time.Now().After(s.notBefore) && s.quietFor(quiet)
	})
	state := clusters.State{Schedulers: []string{corev1.DefaultSchedulerName}}
	for resource := range s.stores {
		for _, object := range s.Objects(resource) {
			switch typed := object.(type) {
			case *corev1.Node:
				state.Nodes = append(state.Nodes, typed)
			case *corev1.Pod:
				state.Pods = append(state.Pods, typed)
			default:
				if resource.Group == "apps" || resource.Group == "batch" || resource.Resource == "replicationcontrollers" {
					state.Workloads = append(state.Workloads, object)
				}
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	state.Stopped, state.Readiness, state.Controllers = slices.Clone(s.stopped), slices.Clone(s.readiness), maps.Clone(s.controllers)
	return []clusters.State{state}, err
}

// underWay reports whether a kubelet may still be at work on the Pod.
func underWay(object metav1.Object) bool {
	pod := object.(*corev1.Pod)
	return pod.Spec.NodeName != "" && (pod.Status.Phase == corev1.PodPending || pod.DeletionTimestamp != nil && len(pod.Finalizers) == 0)
}

func (s *stock) AddNodes(ctx context.Context, nodes []clusters.Node) error {
	for _, node := range nodes {
		if err := s.take(node.Name); err != nil {
			return err
		}
	}
	var starts errgroup.Group
	for _, node := range nodes {
		starts.Go(func() error {
			object := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}, Spec: corev1.NodeSpec{Taints: node.Taints}}
			if _, err := s.client.CoreV1().Nodes().Create(ctx, object, metav1.CreateOptions{}); err != nil {
				return err
			}
			return s.bringUp(ctx, node.Name)
		})
	}
	return starts.Wait()
}

func (s *stock) bringUp(ctx context.Context, name string) error {
	if err := s.start(ctx, name); err != nil {
		return err
	}
	return s.await(ctx, func() bool {
		item, _, _ := s.stores[corev1.Resource("nodes")].GetByKey(name)
		node, _ := item.(*corev1.Node)
		return node != nil && len(node.Status.Conditions) > 0 && !clusters.IsLost(node) && !slices.ContainsFunc(node.Spec.Taints,
			func(taint corev1.Taint) bool {
				return taint.Key == corev1.TaintNodeNotReady || taint.Key == corev1.TaintNodeUnreachable
			})
	})
}

func (s *stock) RemoveNodes(ctx context.Context, names []string) (err error) {
	for _, name := range names {
		err = errors.Join(err, s.release(ctx, name), s.client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}))
	}
	return err
}

func (s *stock) FailNodes(ctx context.Context, names []string) (err error) {
	s.notBefore = time.Now().Add(afterAFailure)
	for _, name := range names {
		err = errors.Join(err, s.fail(ctx, name))
	}
	return err
}

func (s *stock) RecoverNodes(ctx context.Context, names []string) (err error) {
	for _, name := range names {
		err = errors.Join(err, s.bringUp(ctx, name))
	}
	return err
}

// Start clears away the last scenario, and brings up the nodes of the next.
func (s *stock) Start(ctx context.Context, spec clusters.Spec) (clusters.Fleet, error) {
	for node := range s.serving {
		if err := s.release(ctx, node); err != nil {
			return nil, err
		}
	}
	for left := true; left; {
		left = false
		err := s.eachObject(ctx, func(client dynamic.ResourceInterface, object metav1.Object) {
			if !s.baseline[object.GetUID()] {
				left = true
				// What a policy still refuses is tried again in the next round.
				_, _ = client.Patch(ctx, object.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
				_ = client.Delete(ctx, object.GetName(), metav1.DeleteOptions{
					GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground),
				})
			}
		})
		if err != nil {
			return nil, err
		}
	}
	nodes, err := clusters.ExpandNodes(spec.Topology.Nodes)
	if err == nil {
		err = s.AddNodes(ctx, nodes)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped, s.notBefore = nil, time.Time{}
	return s, err
}

// eachObject visits all that can be deleted, apart from what the cluster keeps writing by itself.
func (s *stock) eachObject(ctx context.Context, visit func(dynamic.ResourceInterface, metav1.Object)) error {
	groups, err := s.client.Discovery().ServerPreferredResources()
	if err != nil {
		return err
	}
	for _, group := range groups {
		version, _ := schema.ParseGroupVersion(group.GroupVersion)
		for _, resource := range group.APIResources {
			if !slices.Contains(resource.Verbs, "delete") || slices.Contains([]string{"events", "leases", "certificatesigningrequests"}, resource.Name) {
				continue
			}
			client := s.dynamic.Resource(version.WithResource(resource.Name))
			list, err := client.List(ctx, metav1.ListOptions{})
			if err != nil {
				return err
			}
			for _, object := range list.Items {
				if object.GetAnnotations()[corev1.MirrorPodAnnotationKey] == "" {
					visit(client.Namespace(object.GetNamespace()), &object)
				}
			}
		}
	}
	return nil
}
