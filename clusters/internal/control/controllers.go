package control

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/converge"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// Left out are the controllers that act on the wall clock (CronJobs, autoscalers, Pod garbage
// collection), and those for networking and certificates, which no verdict depends on.
const (
	karmadaControllers  = "namespace,garbagecollector"
	workloadControllers = karmadaControllers + ",serviceaccount,resourcequota,deployment,replicaset,replicationcontroller," +
		"statefulset,daemonset,job,disruption,nodelifecycle,taint-eviction-controller,persistentvolume-binder," +
		"pvc-protection,pv-protection,ephemeral-volume,resource-claim-controller"
)

// Settling reads the metrics twice a step, and these labels are most of their bulk. The metrics
// cannot be turned off, but a label with no allowed value collapses into one series.
var unusedLabels = map[string][]string{
	"informer_processing_latency_seconds":  {"group", "version", "resource"},
	"informer_queued_items":                {"group", "version", "resource"},
	"informer_store_resource_version":      {"group", "version", "resource"},
	"kubernetes_feature_enabled":           {"name"},
	"rest_client_request_duration_seconds": {"verb"},
	"rest_client_request_size_bytes":       {"verb"},
	"rest_client_response_size_bytes":      {"verb"},
}

// unreachableWebhook opens the answer to a request on which a webhook gave no verdict.
const unreachableWebhook = "Internal error occurred: failed calling webhook"

// controllers is a running kube-controller-manager.
type controllers struct {
	name    string
	cluster *Cluster
	program *Program
	// requeued is the journal's place when refused and waiting objects were last tried again.
	requeued  int64
	resetting atomic.Bool

	mu       sync.Mutex
	refusals map[types.UID]string
}

func startControllers(c *Cluster) (k *controllers, err error) {
	k = &controllers{name: c.Plan.Label(components.KubeControllerManager), cluster: c, refusals: map[types.UID]string{}}
	enabled := workloadControllers
	if c.Plan.Karmada {
		enabled = karmadaControllers
	}
	args := c.Run.ServingArgs(Port)
	for metric, labels := range unusedLabels {
		for _, label := range labels {
			args = append(args, fmt.Sprintf("--allow-metric-labels=%s,%s=none", metric, label))
		}
	}
	command := c.Run.Command(c.Plan, components.KubeControllerManager, append(args,
		"--kubeconfig="+Kubeconfig, "--leader-elect=false", "--profiling=false",
		"--controllers="+strings.Join(append([]string{enabled}, c.Plan.Controllers...), ","),
		"--kube-api-qps=-1", "--authorization-always-allow-paths=",
		"--flex-volume-plugin-dir="+c.Run.Group.Path("flex"),
		// Nodes send no heartbeats, and must never be taken for lost.
		"--node-monitor-period=8760h", "--node-monitor-grace-period=8760h", "--node-startup-grace-period=8760h",
	)...)
	k.program, err = c.Start(Description{
		Command: command,
		Client: gateway.Client{
			Identity: controllerIdentity,
			Wrap: func(next http.Handler) http.Handler {
				if c.Turns != nil {
					next = c.Turns.Intercept(next)
				}
				return k.noteRefusals(k.holdStatuses(next))
			},
		},
		Status: "https://" + Address + "/metrics?name[]=workqueue_adds_total&name[]=workqueue_work_duration_seconds",
		Idle:   Queues{},
	})
	return k, err
}

// controllerIdentity gives each controller the service account that it has in a kubeadm or
// managed cluster, since policies match on it. The user agent ends with the account's name.
func controllerIdentity(r *http.Request) (string, []string) {
	account := path.Base(r.UserAgent())
	if strings.HasSuffix(account, "-informers") || account == "controller-discovery" || strings.Contains(account, "$") {
		return "system:kube-controller-manager", nil
	}
	return "system:serviceaccount:kube-system:" + account, nil
}

// noteRefusals records what the API server answers when a controller may not create an object.
// Events would say the same, but late, and not at all once their rate limit is reached.
func (k *controllers) noteRefusals(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			next.ServeHTTP(w, r)
			return
		}
		object, answer := gateway.Peek(r), &gateway.Answer{ResponseWriter: w}
		if object != nil && k.resetting.Load() && metav1.GetControllerOfNoCopy(object) != nil {
			// A controller that hears of its Pods' removal before its own would replace them.
			http.Error(w, "the cluster is being reset", http.StatusGone)
			return
		}
		next.ServeHTTP(answer, r)
		if object == nil || !answer.Refused() {
			return
		}
		status := answer.Status()
		final := answer.Code == http.StatusBadRequest || answer.Code == http.StatusForbidden ||
			answer.Code == http.StatusUnprocessableEntity || strings.Contains(status.Message, "denied the request") ||
			strings.HasPrefix(status.Message, unreachableWebhook)
		namespace := gateway.Parse(r).Namespace
		if owner := k.wantedBy(object, namespace); owner != "" && (final || answer.Code == http.StatusConflict && k.nameTaken(r.Context(), object, namespace, owner)) {
			k.mu.Lock()
			k.refusals[owner] = status.Message
			k.mu.Unlock()
		}
	})
}

// nameTaken tells a name that another's Pod holds for good from a conflict that a stale cache caused.
func (k *controllers) nameTaken(ctx context.Context, object metav1.Object, namespace string, owner types.UID) bool {
	if _, isPod := object.(*corev1.Pod); !isPod || k.cluster.Journal.Sync(ctx) != nil {
		return false
	}
	holder, ok := journal.Get[*corev1.Pod](k.cluster.Journal, journal.Pods, namespace, object.GetName())
	if !ok || holder.DeletionTimestamp != nil {
		return false
	}
	controller := metav1.GetControllerOfNoCopy(holder)
	return controller == nil || controller.UID != owner
}

// wantedBy finds the object on whose behalf a controller creates another.
func (k *controllers) wantedBy(object metav1.Object, namespace string) types.UID {
	j := k.cluster.Journal
	switch object.(type) {
	case *corev1.ServiceAccount:
		if owner, ok := journal.Get[*corev1.Namespace](j, journal.Namespaces, "", namespace); ok {
			return owner.UID
		}
	case *corev1.PersistentVolumeClaim:
		for _, set := range journal.List[*appsv1.StatefulSet](j, journal.StatefulSets) {
			for _, template := range set.Spec.VolumeClaimTemplates {
				ordinal, ok := strings.CutPrefix(object.GetName(), template.Name+"-"+set.Name+"-")
				if ok && set.Namespace == namespace && !strings.Contains(ordinal, "-") {
					return set.UID
				}
			}
		}
	}
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return owner.UID
	}
	return ""
}

func (k *controllers) refused(owner types.UID) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	_, refused := k.refusals[owner]
	return refused
}

func (k *controllers) refusalsNow() map[types.UID]string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return maps.Clone(k.refusals)
}

func (k *controllers) forget() {
	k.mu.Lock()
	defer k.mu.Unlock()
	clear(k.refusals)
	k.resetting.Store(false)
}

// refresh wakes the controllers that would otherwise sit out a backoff or a resync period: those
// that were refused, and the binder of claims that have no volume.
func (k *controllers) refresh(ctx context.Context) (bool, error) {
	j := k.cluster.Journal
	world := j.Activity().World
	if world == k.requeued || k.cluster.Plan.Karmada {
		for owner, message := range k.refusalsNow() {
			if strings.HasPrefix(message, unreachableWebhook) && j.ByUID(owner) != nil {
				return false, fmt.Errorf("no verdict on what %s creates: %s", k.name, message)
			}
		}
		return false, nil
	}
	var waiting []*journal.Entry
	for owner := range k.refusalsNow() {
		if entry := j.ByUID(owner); entry != nil {
			waiting = append(waiting, entry)
		}
	}
	for _, entry := range j.Entries(journal.Claims) {
		if claim, ok := entry.Object().(*corev1.PersistentVolumeClaim); ok && converge.Unbound(claim) {
			waiting = append(waiting, entry)
		}
	}
	if len(waiting) == 0 {
		return false, nil
	}
	if err := k.cluster.Enforce(ctx); err != nil {
		return false, err
	}
	k.requeued = world
	for _, entry := range waiting {
		k.mu.Lock()
		delete(k.refusals, entry.Object().GetUID())
		k.mu.Unlock()
		if err := j.Touch(ctx, entry); err != nil {
			return false, err
		}
	}
	return true, nil
}
