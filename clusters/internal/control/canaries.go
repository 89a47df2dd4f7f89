package control

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall/landfall/clusters/internal/journal"
)

// pluginCanary is a private object that makes one of the API server's own admission plugins refuse a
// dry run, with a nonce in the message. These plugins run before any policy of the user's, and
// the objects go straight into etcd, so no policy can get in the way.
type pluginCanary struct {
	resource journal.Resource
	object   func(nonce int) Storable
	// provoke changes the Pod of the dry run. The quota's canary, which has none, uses a PodTemplate.
	provoke func(*corev1.PodSpec)
	// shows is in the refusal, given the nonce.
	shows string
}

// Storable is a typed object that can be written straight to etcd.
type Storable interface {
	runtime.Object
	metav1.Object
}

const private = journal.Private

func privateMeta(namespace string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: private, Namespace: namespace, UID: types.UID(private)}
}

var pluginCanaries = []pluginCanary{
	{
		resource: journal.Namespaces,
		object: func(nonce int) Storable {
			namespace := &corev1.Namespace{ObjectMeta: privateMeta(""), Status: corev1.NamespaceStatus{Phase: corev1.NamespaceActive}}
			namespace.Labels = map[string]string{
				corev1.LabelMetadataName:                     private,
				"pod-security.kubernetes.io/enforce":         "baseline",
				"pod-security.kubernetes.io/enforce-version": "v1." + strconv.Itoa(nonce),
			}
			return namespace
		},
		provoke: func(pod *corev1.PodSpec) { pod.HostPID = true },
		shows:   `"baseline:v1.%d"`,
	},
	{
		resource: "limitranges",
		object: func(nonce int) Storable {
			most := corev1.ResourceList{corev1.ResourceEphemeralStorage: *resource.NewQuantity(int64(nonce), resource.BinarySI)}
			return &corev1.LimitRange{ObjectMeta: privateMeta(private), Spec: corev1.LimitRangeSpec{
				Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Max: most}},
			}}
		},
		provoke: func(pod *corev1.PodSpec) {
			pod.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceEphemeralStorage: resource.MustParse("1Ti")}
		},
		shows: "per Container is %d,",
	},
	{
		resource: "priorityclasses",
		object: func(nonce int) Storable {
			return &schedulingv1.PriorityClass{ObjectMeta: privateMeta(""), Value: int32(nonce)}
		},
		provoke: func(pod *corev1.PodSpec) { pod.PriorityClassName, pod.Priority = private, new(int32(-1)) },
		shows:   "computed %d from",
	},
	{
		resource: "runtimeclasses",
		object: func(nonce int) Storable {
			return &nodev1.RuntimeClass{ObjectMeta: privateMeta(""), Handler: private, Scheduling: &nodev1.Scheduling{
				NodeSelector: map[string]string{private: strconv.Itoa(nonce)},
			}}
		},
		provoke: func(pod *corev1.PodSpec) {
			pod.RuntimeClassName, pod.NodeSelector = new(private), map[string]string{private: "other"}
		},
		shows: "] = %d;",
	},
	{
		resource: journal.Quotas,
		object: func(nonce int) Storable {
			// The refusal names the quota, so the nonce is in its name.
			none := corev1.ResourceList{"count/podtemplates": resource.MustParse("0")}
			quota := &corev1.ResourceQuota{
				ObjectMeta: privateMeta(private),
				Spec:       corev1.ResourceQuotaSpec{Hard: none}, Status: corev1.ResourceQuotaStatus{Hard: none, Used: none},
			}
			quota.Name = fmt.Sprintf("%s-%d", private, nonce)
			return quota
		},
		shows: "quota: " + private + "-%d,",
	},
}

// nonceRange keeps a nonce a plain number where a quantity prints it.
const nonceRange = 999

func (k pluginCanary) write(nonce int) (journal.Write, error) {
	object := k.object(nonce)
	object.SetUID(types.UID(fmt.Sprintf("%s-%s-%s", private, k.resource, object.GetName())))
	value, err := journal.Encode(object)
	return journal.Write{Key: k.resource.Key(object.GetNamespace(), object.GetName()), Value: value}, err
}

// PlantCanaries stores the private objects. They stay for good: some plugins fall back on a
// slower cache, with no order to it, for a namespace in which they know of nothing.
func PlantCanaries(ctx context.Context, j *journal.Journal) error {
	account, err := journal.Encode(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default", Namespace: private, UID: private}})
	if err != nil {
		return err
	}
	writes := []journal.Write{{Key: journal.ServiceAccounts.Key(private, "default"), Value: account}}
	for _, k := range pluginCanaries {
		write, err := k.write(0)
		if err != nil {
			return err
		}
		writes = append(writes, write)
	}
	return j.Write(ctx, writes...)
}

func (c *Cluster) provePlugin(ctx context.Context, k pluginCanary, count int) error {
	nonce := count%nonceRange + 1
	write, err := k.write(nonce)
	if err != nil {
		return err
	}
	writes := []journal.Write{write}
	for _, entry := range c.Journal.Entries(k.resource) {
		if strings.Contains(entry.Key, private) && entry.Key != write.Key && entry.Object().GetNamespace() == private {
			writes = append(writes, journal.Write{Key: entry.Key})
		}
	}
	return c.Prove(ctx, Canary{Wait: c.ServerWait(string(k.resource)), Store: writes, Probe: func() bool {
		_, answer := c.offer(ctx, private, k.provoke)
		// A policy that refuses everything hides the quota's answer, which comes last. It also
		// makes that answer moot for all that it refuses.
		return strings.Contains(answer, "denied") || strings.Contains(answer, fmt.Sprintf(k.shows, nonce))
	}})
}

type warnings []string

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, text)
}

// offer is a dry run in the private namespace of a Pod, changed by provoke, or without provoke of
// a PodTemplate. It returns all that admission said.
func (c *Cluster) offer(ctx context.Context, name string, provoke func(*corev1.PodSpec)) (warned, refusal string) {
	meta := metav1.ObjectMeta{Name: name}
	spec := corev1.PodSpec{Containers: []corev1.Container{{Name: "canary", Image: "canary:1"}}}
	spec.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceEphemeralStorage: resource.MustParse("0")}
	request := c.Client.CoreV1().RESTClient().Post().Namespace(private).Param("dryRun", metav1.DryRunAll).MaxRetries(0)
	if provoke == nil {
		request.Resource("podtemplates").Body(&corev1.PodTemplate{ObjectMeta: meta, Template: corev1.PodTemplateSpec{Spec: spec}})
	} else {
		provoke(&spec)
		request.Resource("pods").Body(&corev1.Pod{ObjectMeta: meta, Spec: spec})
	}
	var said warnings
	err := request.WarningHandlerWithContext(&said).Do(ctx).Error()
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		refusal = status.ErrStatus.String()
	}
	return strings.Join(said, "\n"), refusal
}
