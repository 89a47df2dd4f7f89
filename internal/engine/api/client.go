package api

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// Client talks to one cluster.
type Client struct {
	// Typed has an administrator's rights.
	Typed   kubernetes.Interface
	cluster clusters.Cluster
	admin   rest.Interface

	revision int64
	served   map[schema.GroupVersion][]Kind

	// version and ownAPIs are read when a chart first asks.
	version string
	ownAPIs []string

	// The rest belongs to one scenario.
	used    []schema.GroupVersion
	seen    map[schema.GroupKind]Kind
	applied map[result.ObjectID][]byte
}

// New makes no request.
func New(cluster clusters.Cluster) (*Client, error) {
	config := cluster.StepConfig()
	config.WarningHandler = rest.NoWarnings{}
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	admin, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(config))
	if err != nil {
		return nil, err
	}
	c := &Client{Typed: typed, cluster: cluster, admin: admin, served: map[schema.GroupVersion][]Kind{}}
	c.Forget()
	return c, nil
}

// Forget drops what the last scenario did.
func (c *Client) Forget() {
	c.used = slices.Clone(commonVersions)
	c.seen, c.applied = map[schema.GroupKind]Kind{}, map[result.ObjectID][]byte{}
}

// Target is one object of a known kind, which need not exist.
type Target struct {
	Kind Kind
	ID   result.ObjectID
}

// TargetOf names an object. The namespace is dropped for a cluster-wide kind, and defaults otherwise.
func TargetOf(kind Kind, namespace, name string) Target {
	id := result.ObjectID{Group: kind.Group, Kind: kind.Kind, Name: name}
	if kind.Namespaced {
		id.Namespace = cmp.Or(namespace, metav1.NamespaceDefault)
	}
	return Target{Kind: kind, ID: id}
}

// Resolve finds what a reference means in a step with the given namespace.
func (c *Client) Resolve(ctx context.Context, ref scenario.Ref, namespace string) (Target, error) {
	kind, err := c.KindSpelt(ctx, ref.Kind)
	return TargetOf(kind, cmp.Or(ref.Namespace, namespace), ref.Name), err
}

func (t Target) collection(request *rest.Request) *rest.Request {
	return request.AbsPath(pathOf(t.Kind.GroupVersion())).NamespaceIfScoped(t.ID.Namespace, t.Kind.Namespaced).Resource(t.Kind.Resource)
}

func (t Target) object(request *rest.Request) *rest.Request {
	return t.collection(request).Name(t.ID.Name)
}

// Get returns the object as JSON, or nil if it does not exist.
func (c *Client) Get(ctx context.Context, target Target) ([]byte, error) {
	if target.Kind.Resource == "" || len(rest.IsValidPathSegmentName(target.ID.Name+target.ID.Namespace)) > 0 {
		return nil, nil
	}
	body, err := target.object(c.admin.Get()).Do(ctx).Raw()
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return body, err
}
