package embedded

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/process"
)

// stages make a bound Pod ready and remove a terminating one. The stage that completes a Job's
// Pods is left out: where they run is the question, so they keep running.
var stages = []string{
	"kustomize/stage/node/fast/node-initialize.yaml",
	"kustomize/stage/pod/fast/pod-ready.yaml",
	"kustomize/stage/pod/fast/pod-delete.yaml",
}

// kwok implements [control.Kubelets].
type kwok struct {
	name      string
	cluster   *control.Cluster
	admission admission
}

func startKwok(cluster *control.Cluster, install components.Install) (*kwok, error) {
	k := &kwok{name: cluster.Plan.Label(components.KwokProgram), cluster: cluster}
	k.admission = admission{journal: cluster.Journal, answers: map[types.UID]string{}}
	var config []byte
	for _, stage := range stages {
		text, err := fs.ReadFile(install.Assets(), stage)
		if err != nil {
			return nil, fmt.Errorf("kwok %s: %w", install.Version, err)
		}
		config = fmt.Appendf(config, "---\n%s\n", text)
	}
	configPath, err := cluster.Run.Group.WriteFile(k.name+".yaml", config)
	if err != nil {
		return nil, err
	}
	_, err = cluster.Start(control.Description{
		Command: process.Command{
			Name: k.name, Program: install.Program(components.KwokProgram),
			Args: []string{"--kubeconfig=" + control.Kubeconfig, "--config=" + configPath, "--manage-all-nodes", "--cidr=10.128.0.1/10", "--v=WARN"},
		},
		Client: gateway.Client{
			Identity: gateway.As("system:node:kwok", "system:nodes"),
			Wrap:     func(next http.Handler) http.Handler { return k.listPods(k.dropStale(next)) },
		},
	})
	return k, err
}

// listPods answers kwok's question about each new node's Pods. The API server would read every Pod
// for each, which costs nodes times Pods.
func (k *kwok) listPods(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		node, asked := strings.CutPrefix(r.URL.Query().Get("fieldSelector"), "spec.nodeName=")
		if !asked || gateway.Parse(r).Watch || k.cluster.Journal.Sync(r.Context()) != nil {
			next.ServeHTTP(w, r)
			return
		}
		list := corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
		for _, pod := range journal.List[*corev1.Pod](k.cluster.Journal, journal.Pods) {
			if pod.Spec.NodeName == node {
				list.Items = append(list.Items, *pod)
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(list)
	})
}

// dropStale does for kwok what preconditions do for a kubelet. kwok addresses a Pod by name, so
// a late request about one could start or delete a new Pod that has taken the name.
func (k *kwok) dropStale(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gateway.Parse(r)
		if request.Resource.Resource != "pods" || r.Method == http.MethodGet {
			next.ServeHTTP(w, r)
			return
		}
		due := func() (*corev1.Pod, bool) {
			pod, ok := journal.Get[*corev1.Pod](k.cluster.Journal, journal.Pods, request.Namespace, request.Name)
			return pod, ok && pod.Spec.NodeName != "" && (r.Method != http.MethodDelete || pod.DeletionTimestamp != nil)
		}
		pod, ok := due()
		if !ok && k.cluster.Journal.Sync(r.Context()) == nil {
			pod, ok = due()
		}
		if !ok || k.cluster.Turns.Withholds(r.Context(), pod.Namespace, pod.Name) || r.Method != http.MethodDelete && k.admission.decide(pod) != "" {
			gateway.Succeed(w)
			return
		}
		if r.Method == http.MethodDelete {
			body, _ := json.Marshal(metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			r.Header.Set("Content-Type", "application/json")
		}
		next.ServeHTTP(w, r)
	})
}

func (k *kwok) Name() string { return k.name }

// Add stores nodes that are ready from the start. They are the topology's, not a request for
// policies to judge, so they go straight into etcd.
func (k *kwok) Add(ctx context.Context, nodes []clusters.Node) error {
	now := metav1.Now()
	writes := make([]journal.Write, len(nodes))
	for i, node := range nodes {
		capacity := clusters.DefaultCapacity()
		maps.Copy(capacity, node.Capacity)
		// The node controller would add these old labels, at the cost of a write for each node.
		labels := map[string]string{
			"beta.kubernetes.io/os": node.Labels[corev1.LabelOSStable], "beta.kubernetes.io/arch": node.Labels[corev1.LabelArchStable],
		}
		maps.Copy(labels, node.Labels)
		value, err := journal.Encode(&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: labels, UID: uuid.NewUUID(), CreationTimestamp: now},
			Spec:       corev1.NodeSpec{Taints: node.Taints},
			Status: corev1.NodeStatus{
				Capacity: capacity, Allocatable: capacity,
				NodeInfo: corev1.NodeSystemInfo{
					KubeletVersion:  "v" + k.cluster.Run.Kubernetes.Version,
					OperatingSystem: labels[corev1.LabelOSStable], Architecture: labels[corev1.LabelArchStable],
				},
				Conditions: []corev1.NodeCondition{{
					Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastHeartbeatTime: now, LastTransitionTime: now,
				}},
			},
		})
		if err != nil {
			return err
		}
		writes[i] = journal.Write{Key: journal.Nodes.Key("", node.Name), Value: value}
	}
	return k.cluster.Journal.Write(ctx, writes...)
}

// StartProblem finds one only for a Pod that was rejected: a simulated container always starts.
func (k *kwok) StartProblem(pod *corev1.Pod) string { return k.admission.answer(pod.UID) }

// Remove has nothing to do: a simulated node is only its object.
func (*kwok) Remove(context.Context, []string) error { return nil }
