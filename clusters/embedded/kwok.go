package embedded

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/component-helpers/nodedeclaredfeatures"
	featuretypes "k8s.io/component-helpers/nodedeclaredfeatures/types"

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

// gatesStage has kwok ask about a running Pod that has readiness gates, whenever that changes.
const gatesStage = `apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-gates}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .spec.readinessGates, operator: Exists}
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.phase, operator: In, values: [Running]}
  next:
    statusTemplate: "reason: NeverStored"
`

// kwok implements [control.Kubelets].
type kwok struct {
	name    string
	cluster *control.Cluster
	program *control.Program
	// waiting has the UIDs of the Pods that were not started when kwok asked.
	waiting sync.Map
}

func startKwok(cluster *control.Cluster, install components.Install) (*kwok, error) {
	k := &kwok{name: cluster.Plan.Label(components.KwokProgram), cluster: cluster}
	config := []byte(gatesStage)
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
	k.program, err = cluster.Start(control.Description{
		Command: process.Command{
			Name: k.name, Program: install.Program(components.KwokProgram),
			Args: []string{"--kubeconfig=" + control.Kubeconfig, "--config=" + configPath, "--manage-all-nodes", "--cidr=10.128.0.1/10", "--v=WARN"},
		},
		Client: gateway.Client{
			Identity: k.identity,
			Wrap: func(next http.Handler) http.Handler {
				return k.listPods(k.silence(k.asKubelet(cluster.NoteRefusals(components.Kubelet, k.awaitRestriction(next)))))
			},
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

func (k *kwok) Name() string { return k.name }

func (k *kwok) Program() *control.Program { return k.program }

// Add stores nodes that are ready from the start. They are the topology's, not a request for
// policies to judge, so they go straight into etcd.
func (k *kwok) Add(ctx context.Context, nodes []clusters.Node) error {
	now, features := metav1.Now(), k.declaredFeatures()
	writes := make([]journal.Write, len(nodes))
	for i, node := range nodes {
		capacity := clusters.DefaultCapacity()
		maps.Copy(capacity, node.Capacity)
		value, err := journal.Encode(&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels, UID: uuid.NewUUID(), CreationTimestamp: now},
			Spec:       corev1.NodeSpec{Taints: node.Taints},
			Status: corev1.NodeStatus{
				Capacity: capacity, Allocatable: capacity, DeclaredFeatures: features,
				NodeInfo: corev1.NodeSystemInfo{
					KubeletVersion:  "v" + k.cluster.Run.Kubernetes.Version,
					OperatingSystem: node.Labels[corev1.LabelOSStable], Architecture: node.Labels[corev1.LabelArchStable],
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

// declaredFeatures lists what a kubelet of this version declares, with the topology's feature gates.
func (k *kwok) declaredFeatures() []string {
	const onByDefault = 36
	gates := featuretypes.FeatureGateMap{}
	for _, gate := range featureGates {
		gates[gate] = k.cluster.Run.Kubernetes.Minor() >= onByDefault
	}
	maps.Copy(gates, k.cluster.Plan.Kubernetes.FeatureGates)
	if !gates["NodeDeclaredFeatures"] {
		return nil
	}
	return nodedeclaredfeatures.DefaultFramework.DiscoverNodeFeatures(&featuretypes.NodeConfiguration{
		FeatureGates: gates, RuntimeFeatures: featuretypes.RuntimeFeatures{UserNamespacesHostNetwork: true},
	})
}

// featureGates are those behind the features that a default kubelet declares.
var featureGates = []string{
	"NodeDeclaredFeatures", "RestartAllContainersOnContainerExits", "InPlacePodLevelResourcesVerticalScaling",
	"InPlacePodVerticalScalingInitContainers", "ExtendWebSocketsToKubelet",
}

// Remove has nothing to do: a simulated node is only its object.
func (*kwok) Remove(context.Context, []string) error { return nil }
