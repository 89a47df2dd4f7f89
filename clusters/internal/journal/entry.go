package journal

import (
	"bytes"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/landfall/landfall/internal/builtin"
)

// Prefix is where an API server keeps its objects in etcd.
const Prefix = "/registry/"

// Resource is the folder below [Prefix] that holds one kind of object. For a custom resource it
// is GROUP/PLURAL.
type Resource string

// The resources that Landfall reads.
const (
	Pods                   Resource = "pods"
	Nodes                  Resource = "minions"
	Namespaces             Resource = "namespaces"
	Events                 Resource = "events"
	ServiceAccounts        Resource = "serviceaccounts"
	Deployments            Resource = "deployments"
	ReplicaSets            Resource = "replicasets"
	StatefulSets           Resource = "statefulsets"
	DaemonSets             Resource = "daemonsets"
	ReplicationControllers Resource = "controllers"
	Jobs                   Resource = "jobs"
	CronJobs               Resource = "cronjobs"
	DisruptionBudgets      Resource = "poddisruptionbudgets"
	Quotas                 Resource = "resourcequotas"
	Claims                 Resource = "persistentvolumeclaims"
	Volumes                Resource = "persistentvolumes"
	StorageClasses         Resource = "storageclasses"
	Definitions            Resource = "apiextensions.k8s.io/customresourcedefinitions"
	APIServices            Resource = "apiregistration.k8s.io/apiservices"
	// ActivePods holds no keys: its changes are those of Pods that have not finished, which is
	// what the scheduler watches.
	ActivePods Resource = "pods (active)"
	// BoundPods is the same for Pods that have a node, which is what kwok watches.
	BoundPods Resource = "pods (bound)"
)

// Workloads are the resources whose controllers make Pods.
var Workloads = []Resource{Deployments, ReplicaSets, StatefulSets, DaemonSets, ReplicationControllers, Jobs, CronJobs}

var oddFolders = map[string]Resource{
	"nodes": Nodes, "replicationcontrollers": ReplicationControllers, "ingresses": "ingress",
	"services": "services/specs", "endpoints": "services/endpoints",
}

// ResourceOf says where an API resource is stored.
func ResourceOf(resource schema.GroupResource) Resource {
	if !builtin.Scheme().IsGroupRegistered(resource.Group) {
		return Resource(resource.Group + "/" + resource.Resource)
	}
	if folder, ok := oddFolders[resource.Resource]; ok {
		return folder
	}
	return Resource(resource.Resource)
}

// Key is the etcd key of an object. The namespace is empty for a cluster-wide one.
func (r Resource) Key(namespace, name string) string {
	if namespace == "" {
		return Prefix + string(r) + "/" + name
	}
	return Prefix + string(r) + "/" + namespace + "/" + name
}

func resourceOfKey(key string) Resource {
	first, rest, _ := strings.Cut(strings.TrimPrefix(key, Prefix), "/")
	if first == "services" || strings.Contains(first, ".") {
		second, _, _ := strings.Cut(rest, "/")
		return Resource(first + "/" + second)
	}
	return Resource(first)
}

// Entry is one revision of one key. It never changes.
type Entry struct {
	Key      string
	Resource Resource
	Revision int64
	// Edited is the revision that gave the key this value. A requeue leaves it as it is.
	Edited int64
	Value  []byte

	decode sync.Once
	object metav1.Object
}

var (
	codec         = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)
	protobufMagic = []byte("k8s\x00")
)

// Object is the decoded value: typed if client-go knows the kind, unstructured for a custom
// resource, and empty metadata for anything else.
func (e *Entry) Object() metav1.Object {
	e.decode.Do(func() {
		var decoded runtime.Object
		if bytes.HasPrefix(e.Value, protobufMagic) {
			decoded, _, _ = codec.Decode(e.Value, nil, nil)
		} else if custom := (&unstructured.Unstructured{}); custom.UnmarshalJSON(e.Value) == nil {
			decoded = custom
		}
		var ok bool
		if e.object, ok = decoded.(metav1.Object); !ok {
			e.object = &metav1.PartialObjectMetadata{}
		}
		e.object.SetManagedFields(nil)
		e.object.SetResourceVersion(strconv.FormatInt(e.Revision, 10))
	})
	return e.object
}

// Encode writes a typed object as the API server stores and sends it.
func Encode(object runtime.Object) ([]byte, error) {
	kinds, _, err := scheme.Scheme.ObjectKinds(object)
	if err != nil {
		return nil, err
	}
	object = object.DeepCopyObject()
	object.GetObjectKind().SetGroupVersionKind(kinds[0])
	return runtime.Encode(codec, object)
}
