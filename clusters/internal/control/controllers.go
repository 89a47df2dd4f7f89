package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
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

// controllers is a running kube-controller-manager.
type controllers struct {
	name     string
	cluster  *Cluster
	program  *Program
	backoffs backoffs
	// requeued is the journal's place when refused and waiting objects were last tried again, and
	// setRetries the StatefulSet controller's count of failures by then.
	requeued, setRetries int64
	resetting, restoring atomic.Bool
}

func startControllers(c *Cluster) (k *controllers, err error) {
	k = &controllers{name: c.Plan.Label(components.KubeControllerManager), cluster: c}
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
		"--controllers="+enabled, "--root-ca-file="+c.Run.Files.CA, "--service-account-private-key-file="+c.Run.Files.Key,
		"--kube-api-qps=-1", "--authorization-always-allow-paths=",
		"--flex-volume-plugin-dir="+c.Run.Group.Path("flex"),
		// Nodes send no heartbeats, and must never be taken for lost.
		"--node-monitor-period=8760h", "--node-monitor-grace-period=8760h", "--node-startup-grace-period=8760h",
	)...)
	command.Read = k.backoffs.readLog
	k.program, err = c.Start(Description{
		Command: command,
		Client: gateway.Client{
			Identity: controllerIdentity,
			Wrap: func(next http.Handler) http.Handler {
				if c.Turns != nil {
					next = c.Turns.Intercept(next)
				}
				return k.backoffs.noteFailures(k.stopForReset(c.NoteRefusals("", k.holdStatuses(c.ageReplicaSets(next)))))
			},
		},
		Status: "https://" + Address + "/metrics?name[]=workqueue_adds_total" +
			"&name[]=workqueue_work_duration_seconds&name[]=workqueue_retries_total",
		Idle: &k.backoffs,
	})
	return k, err
}

// controllerIdentity gives each controller the service account that it has in a kubeadm or
// managed cluster, since policies match on it. The user agent ends with the account's name.
func controllerIdentity(r *http.Request) (string, []string) {
	account := path.Base(r.UserAgent())
	if strings.HasSuffix(account, "-informers") || account == "controller-discovery" || account == "tokens-controller" || strings.Contains(account, "$") {
		return "system:kube-controller-manager", nil
	}
	return "system:serviceaccount:kube-system:" + account, nil
}

// stopForReset keeps a controller that hears of its Pods' removal before its own from replacing them.
func (k *controllers) stopForReset(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && k.restoring.Load() {
			http.Error(w, "the cluster is being restored", http.StatusGone)
			return
		}
		if r.Method == http.MethodPost && k.resetting.Load() {
			if object := gateway.Peek(r); object != nil && metav1.GetControllerOfNoCopy(object) != nil {
				http.Error(w, "the cluster is being reset", http.StatusGone)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// stale lists the objects whose controllers wait for something that they do not watch: claims that
// have no volume, and StatefulSets, if the last look at one has failed.
func (k *controllers) stale() (entries []*journal.Entry) {
	j := k.cluster.Journal
	if k.cluster.Plan.Karmada {
		return nil
	}
	for _, entry := range j.Entries(journal.Claims) {
		// A new one is stored with no phase at all.
		claim, ok := entry.Object().(*corev1.PersistentVolumeClaim)
		if ok && cmp.Or(claim.Status.Phase, corev1.ClaimPending) == corev1.ClaimPending {
			entries = append(entries, entry)
		}
	}
	if retries := k.backoffs.retries[statefulSetQueue]; retries != k.setRetries {
		k.setRetries = retries
		entries = append(entries, j.Entries(journal.StatefulSets)...)
	}
	return entries
}

// refresh wakes whoever would otherwise sit out a backoff or a resync period, if anything has
// changed since it last did.
func (k *controllers) refresh(ctx context.Context) (bool, error) {
	c := k.cluster
	world := c.Journal.Activity().World
	if world == k.requeued {
		return false, c.refusals.undecided()
	}
	refused, stale, garbage := c.refusals.list(), k.stale(), c.podCollector.garbage()
	if len(refused)+len(stale)+len(garbage) == 0 {
		return false, nil
	}
	if err := c.Enforce(ctx); err != nil {
		return false, err
	}
	k.requeued = world
	if err := c.refusals.retry(ctx, refused); err != nil {
		return false, err
	}
	return true, errors.Join(c.Journal.Touch(ctx, stale...), c.podCollector.collect(ctx, garbage))
}
