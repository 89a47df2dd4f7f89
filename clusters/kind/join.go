package kind

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// joining keeps Pods from a node until its kubelet knows its capacity.
var joining = corev1.Taint{Key: "landfall.test/joining", Effect: corev1.TaintEffectNoSchedule}

const csiNodes journal.Resource = "csinodes"

// join turns machines into nodes. These are the topology's, not a request for policies to judge,
// so they go straight into etcd. They open to Pods together, or the fastest would get them all.
func (k *kubelets) join(ctx context.Context, workers []worker) error {
	if err := all(ctx, workers, k.ready); err != nil {
		return err
	}
	var writes []journal.Write
	for _, w := range workers {
		write, err := shaped(k.node(w.node.Name), w.node)
		if err != nil {
			return err
		}
		// With no storage driver this says nothing, and it would outlive its Node in a reset.
		writes = append(writes, write, journal.Write{Key: csiNodes.Key("", w.node.Name)})
	}
	if err := k.cluster.Journal.Write(ctx, writes...); err != nil {
		return err
	}
	return k.cluster.Journal.Sync(ctx)
}

func (k *kubelets) ready(ctx context.Context, w worker) error {
	j, name := k.cluster.Journal, w.node.Name
	// A kubelet reports from two loops. On a Node with no conditions the periodic one must write
	// first, so once the Node is ready nothing is left that would overwrite its capacity.
	blank, err := journal.Encode(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: w.node.Labels, UID: uuid.NewUUID(), CreationTimestamp: metav1.Now()},
		Spec:       corev1.NodeSpec{Taints: append(slices.Clone(w.node.Taints), joining)},
	})
	if err != nil {
		return err
	}
	if err := j.Write(ctx, journal.Write{Key: journal.Nodes.Key("", name), Value: blank}); err != nil {
		return err
	}
	if err := k.startKubelet(ctx, w); err != nil {
		return err
	}
	err = k.await(ctx, "has yet to make node/"+name+" ready", func() bool {
		node := k.node(name)
		return node != nil && slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
			return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
		})
	})
	if err != nil {
		return err
	}
	write, err := shaped(k.node(name), w.node, joining)
	if err != nil {
		return err
	}
	if err := j.Write(ctx, write); err != nil {
		return err
	}
	return k.proveCapacity(ctx, w.node)
}

func (k *kubelets) await(ctx context.Context, reason string, holds func() bool) error {
	return control.Await(ctx, k.cluster.Run.Changed, func() *control.Wait {
		if holds() {
			return nil
		}
		return &control.Wait{Component: k.Name(), Reason: reason}
	})
}

func capacityOf(node clusters.Node) corev1.ResourceList {
	capacity := clusters.DefaultCapacity()
	maps.Copy(capacity, node.Capacity)
	return capacity
}

// shaped is the Node that a kubelet reported, with what the topology says in place of the host's facts.
func shaped(reported *corev1.Node, node clusters.Node, more ...corev1.Taint) (journal.Write, error) {
	stored := reported.DeepCopy()
	stored.ResourceVersion = ""
	stored.Labels = node.Labels
	stored.Spec.Taints = slices.Concat(node.Taints, more)
	stored.Status.Capacity, stored.Status.Allocatable = capacityOf(node), capacityOf(node)
	value, err := journal.Encode(stored)
	return journal.Write{Key: journal.Nodes.Key("", node.Name), Value: value}, err
}

// proveCapacity returns once the kubelet admits Pods by the stated capacity. It reads its Node from
// a cache, so it is offered a Pod that is too large, until its refusal no longer says that it has nothing.
func (k *kubelets) proveCapacity(ctx context.Context, node clusters.Node) error {
	capacity := capacityOf(node)
	tooMuch := capacity.Memory()
	if tooMuch.IsZero() || capacity.Pods().IsZero() {
		return nil
	}
	tooMuch.Add(resource.MustParse("1Gi"))
	for {
		refusal, err := k.offer(ctx, node.Name, corev1.ResourceList{corev1.ResourceMemory: *tooMuch})
		if err != nil || !strings.HasSuffix(refusal, "capacity: 0") {
			return err
		}
	}
}

// offer binds a private Pod to the node, and returns the kubelet's refusal.
func (k *kubelets) offer(ctx context.Context, node string, requests corev1.ResourceList) (refusal string, err error) {
	j, uid := k.cluster.Journal, uuid.NewUUID()
	key := journal.Pods.Key(journal.Private, string(uid))
	value, err := journal.Encode(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: string(uid), Namespace: journal.Private, UID: uid, CreationTimestamp: metav1.Now()},
		Spec: corev1.PodSpec{
			NodeName: node, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Containers: []corev1.Container{{
				Name: "canary", Image: "canary:1", ImagePullPolicy: corev1.PullNever, Resources: corev1.ResourceRequirements{Requests: requests},
			}},
		},
		Status: corev1.PodStatus{Phase: corev1.PodPending, QOSClass: corev1.PodQOSBurstable},
	})
	if err != nil {
		return "", err
	}
	if err := j.Write(ctx, journal.Write{Key: key, Value: value}); err != nil {
		return "", err
	}
	// A new kubelet holds the status back for ten seconds. Its Event comes at once, unless a policy refuses that.
	err = k.await(ctx, "has yet to take Pods on node/"+node, func() bool {
		if said := k.eventsOf(uid); len(said) > 0 {
			refusal = said[0].Message
		} else if pod, ok := journal.Get[*corev1.Pod](j, journal.Pods, journal.Private, string(uid)); ok {
			refusal = pod.Status.Message
		}
		return refusal != ""
	})
	if err != nil {
		return "", err
	}
	return refusal, j.Write(ctx, journal.Write{Key: key})
}
