package control

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

const (
	monitorName = components.KubeControllerManager + "-nodes"
	// brakeNode is shown to the monitor alone. It never sends a heartbeat, so each pass asks to mark
	// it as lost, and cannot end until that request is answered.
	brakeNode = journal.Private + "-brake"
	leases    = journal.Resource("leases")
)

// monitor is a second controller manager, with the node lifecycle and taint eviction controllers and
// no patience. It is started when a node first fails, and makes one pass over the nodes at a time.
// Before each it is shown a heartbeat of every node that answers.
type monitor struct {
	cluster *Cluster
	program *Program
	// braked hands over what ends the pass that has reached the brake, and release keeps that.
	braked  chan chan struct{}
	release chan struct{}
	// tainting is set while its changes to taints are stored.
	tainting atomic.Bool
	// misled is set if it has missed a heartbeat in this pass, and so may have miscounted a zone.
	misled atomic.Bool
}

func startMonitor(ctx context.Context, c *Cluster) (*monitor, error) {
	m := &monitor{cluster: c, braked: make(chan chan struct{})}
	command := c.Run.Command(c.Plan, components.KubeControllerManager,
		"--kubeconfig="+Kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=-1",
		"--controllers=nodelifecycle,taint-eviction-controller",
		"--node-monitor-period=3ms", "--node-monitor-grace-period=2ms",
		// These only space the evictions out. Where its rules stop them, they still do.
		"--node-eviction-rate=1000000", "--secondary-node-eviction-rate=100000",
	)
	command.Name = c.Plan.Label(monitorName)
	var err error
	m.program, err = c.Start(Description{Command: command, Client: gateway.Client{Identity: controllerIdentity, Wrap: m.intercept}})
	if err != nil {
		return nil, err
	}
	return m, m.awaitBrake(ctx)
}

// intercept lets through what the monitor has to say of the nodes that have failed. All else is the
// first controller manager's business.
func (m *monitor) intercept(next http.Handler) http.Handler {
	failed := m.cluster.HasFailed
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, stored := gateway.Parse(r), true
		switch resource := request.Resource.Resource; {
		case r.Method == http.MethodGet:
		case resource == "pods":
			pod, exists := journal.Get[*corev1.Pod](m.cluster.Journal, journal.Pods, request.Namespace, request.Name)
			stored = exists && failed(pod.Spec.NodeName)
		case resource != "nodes":
		case request.Name == brakeNode:
			m.brake(r)
			stored = false
		case request.Subresource == "":
			stored = m.tainting.Load()
		case !failed(request.Name):
			// It tries again in a moment, and then has the heartbeat. If that was not sent, it asks again.
			m.misled.Store(true)
			_ = m.beat(r.Context(), request.Name)
			http.Error(w, "the node has sent a heartbeat", http.StatusConflict)
			return
		}
		if stored {
			next.ServeHTTP(w, r)
		} else {
			gateway.Succeed(w)
		}
	})
}

func (m *monitor) brake(r *http.Request) {
	// The server notices that a client has gone only once its request has been read.
	_, _ = io.Copy(io.Discard, r.Body)
	gateway.Park(r)
	release := make(chan struct{})
	select {
	case m.braked <- release:
	case <-r.Context().Done():
	}
	select {
	case <-release:
	case <-r.Context().Done():
	}
}

// awaitBrake returns once a pass has done all but judge the zones, which it does last.
func (m *monitor) awaitBrake(ctx context.Context) error {
	brake := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: brakeNode, Labels: map[string]string{"node.kubernetes.io/exclude-disruption": ""}},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
	// It would be lost if the monitor had to list the nodes again.
	err := m.show(ctx, journal.Nodes, brake)
	if err != nil {
		return err
	}
	select {
	case m.release = <-m.braked:
		return m.rest(ctx)
	case <-ctx.Done():
		return &TimeoutError{Wait: *YetTo(m.program.Name, "look at the nodes"), Cause: context.Cause(ctx)}
	}
}

// pass has the monitor judge the zones as it last saw them, and look at each node again. It reports
// whether the monitor had every heartbeat.
func (m *monitor) pass(ctx context.Context, silent func(node string) bool) (sound bool, err error) {
	var answering []string
	for _, node := range journal.List[*corev1.Node](m.cluster.Journal, journal.Nodes) {
		if !silent(node.Name) {
			answering = append(answering, node.Name)
		}
	}
	err = m.beat(ctx, answering...)
	if err == nil {
		err = m.rest(ctx)
	}
	if err != nil {
		return false, err
	}
	m.misled.Store(false)
	close(m.release)
	err = m.awaitBrake(ctx)
	return !m.misled.Load(), err
}

func (m *monitor) beat(ctx context.Context, nodes ...string) error {
	now, beats := metav1.NowMicro(), make([]runtime.Object, len(nodes))
	for i, node := range nodes {
		beats[i] = &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: node},
			Spec:       coordinationv1.LeaseSpec{RenewTime: &now},
		}
	}
	return m.show(ctx, leases, beats...)
}

// show sends objects that are not stored.
func (m *monitor) show(ctx context.Context, resource journal.Resource, objects ...runtime.Object) error {
	encoded := make([][]byte, len(objects))
	for i, object := range objects {
		var err error
		encoded[i], err = journal.Encode(object)
		if err != nil {
			return err
		}
	}
	return m.cluster.Gateway.InjectObjects(ctx, m.cluster.Plan.Label(monitorName), resource, encoded)
}

// rest returns once the monitor has taken in all that it was sent, and has its answers.
func (m *monitor) rest(ctx context.Context) error {
	return Poll(ctx, Wait{Component: m.program.Name, Reason: atWork}, func() (bool, error) {
		err := CatchUp(ctx, m.program)
		told, g := m.program.Told(), m.cluster.Gateway
		return g.Drained() && m.program.Process.Asleep() && g.Drained() && g.Status(m.program.Name).Client == "" && told == m.program.Told(), err
	})
}
