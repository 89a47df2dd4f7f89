package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

const (
	pageSize       = 250
	requestTimeout = time.Minute
	// privateName is in the names of the objects that a Landfall cluster keeps for its own use.
	privateName = "kube-landfall"
)

// resource is something to list, in the first of its versions that the server has.
type resource struct {
	group, name string
	namespaced  bool
	versions    []string
}

func (r resource) String() string {
	return schema.GroupResource{Group: r.group, Resource: r.name}.String()
}

var v1 = []string{"v1"}

// reader reads one API server. After an error that is no refusal, it reads nothing more.
type reader struct {
	*Import
	config     *rest.Config
	rest       *rest.RESTClient
	client     dynamic.Interface
	namespaces []string
	err        error
}

// readOnly makes it impossible for any code here to change the cluster.
type readOnly struct{ http.RoundTripper }

func (t readOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		return nil, fmt.Errorf("import sends no %s", request.Method)
	}
	return t.RoundTripper.RoundTrip(request)
}

func newReader(config *rest.Config, im *Import, namespaces []string) (*reader, error) {
	own := dynamic.ConfigFor(config)
	own.Timeout, own.QPS, own.Burst = cmp.Or(own.Timeout, requestTimeout), 50, 100
	// A refreshed token must not be written back to the kubeconfig.
	own.WarningHandler, own.AuthConfigPersister = rest.NoWarnings{}, nil
	own.Wrap(func(next http.RoundTripper) http.RoundTripper { return readOnly{next} })
	client, err := rest.UnversionedRESTClientFor(own)
	if err != nil {
		return nil, err
	}
	return &reader{Import: im, config: config, rest: client, client: dynamic.New(client), namespaces: namespaces}, nil
}

func (r *reader) version(ctx context.Context) (string, error) {
	body, err := r.rest.Get().AbsPath("/version").Do(ctx).Raw()
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return "an unknown version", nil
	}
	var info version.Info
	if err == nil {
		err = json.Unmarshal(body, &info)
	}
	return info.GitVersion, err
}

// list returns the objects that are not on their way out. A resource that the server lacks has
// none, and one that it will not show is a gap.
func list[T any](ctx context.Context, r *reader, of resource) []*T {
	scopes := []string{metav1.NamespaceAll}
	if of.namespaced && len(r.namespaces) > 0 {
		scopes = r.namespaces
	}
	var objects []*T
	for _, namespace := range scopes {
		found, err := listIn[T](ctx, r, of, namespace)
		objects = append(objects, found...)
		what := strings.TrimSuffix(of.String()+" in "+namespace, " in ")
		switch {
		case err == nil:
		case apierrors.IsForbidden(err):
			r.gap("could not read %s: forbidden", what)
		case apierrors.IsServiceUnavailable(err) && of.group != "" && of.group != "apps":
			r.gap("could not read %s: its API is unavailable", what)
		default:
			r.err = cmp.Or(r.err, fmt.Errorf("listing %s: %w", what, err))
		}
	}
	return objects
}

func listIn[T any](ctx context.Context, r *reader, of resource, namespace string) (objects []*T, err error) {
	for _, version := range of.versions {
		client := r.client.Resource(schema.GroupVersionResource{Group: of.group, Version: version, Resource: of.name}).Namespace(namespace)
		for options := (metav1.ListOptions{Limit: pageSize}); r.err == nil; {
			page, err := client.List(ctx, options)
			if apierrors.IsNotFound(err) && options.Continue == "" {
				break
			}
			if err != nil {
				return nil, err
			}
			for i := range page.Items {
				item := &page.Items[i]
				if item.GetDeletionTimestamp() != nil || strings.Contains(item.GetNamespace()+"/"+item.GetName(), privateName) {
					continue
				}
				object, err := convert[T](item)
				if err != nil {
					return nil, err
				}
				objects = append(objects, object)
			}
			if options.Continue = page.GetContinue(); options.Continue == "" {
				return objects, nil
			}
		}
	}
	return nil, nil
}

func convert[T any](item *unstructured.Unstructured) (*T, error) {
	object := new(T)
	return object, runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, object)
}
