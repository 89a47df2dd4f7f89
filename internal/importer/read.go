package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/dynamic"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // For kubeconfigs that name this auth-provider.
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const (
	pageSize       = 250
	largestPage    = 4000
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

// isOptional reports whether a copy is of use without it. It is not without the Pods and what makes them.
func (r resource) isOptional() bool {
	return r.group != appsv1.GroupName && r.name != "pods" && r.name != "jobs" && r.name != "namespaces"
}

// trouble leaves out the error's own words, which may hold a server's address.
func trouble(err error) string {
	var refusal apierrors.APIStatus
	if errors.As(err, &refusal) {
		return fmt.Sprintf("the server answered %d %s", refusal.Status().Code, http.StatusText(int(refusal.Status().Code)))
	}
	return "the server gave no usable answer"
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

// unsaved keeps a renewed OIDC token out of the kubeconfig.
type unsaved struct {
	*Import
	original *clientcmdapi.AuthProviderConfig
}

// Persist implements [rest.AuthProviderConfigPersister].
func (u unsaved) Persist(renewed map[string]string) error {
	if renewed["refresh-token"] != u.original.Config["refresh-token"] {
		u.gap("the login's refresh token was replaced and the kubeconfig was not written, so kubectl may ask you to log in again")
	}
	return nil
}

func newReader(config *rest.Config, im *Import, namespaces []string) (*reader, error) {
	own := dynamic.ConfigFor(config)
	own.Timeout, own.QPS, own.Burst = cmp.Or(own.Timeout, requestTimeout), 50, 100
	own.WarningHandler, own.AuthConfigPersister = rest.NoWarnings{}, unsaved{im, config.AuthProvider}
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
		case of.isOptional() && ctx.Err() == nil && !apierrors.IsUnauthorized(err):
			r.gap("could not read %s: %s", what, trouble(err))
		default:
			r.err = cmp.Or(r.err, fmt.Errorf("listing %s: %w", what, err))
		}
	}
	return objects
}

// listIn starts again if a token expires: the one that continues the list, or the user's, which
// client-go renews after the refusal. Larger pages then make the list shorter.
func listIn[T any](ctx context.Context, r *reader, of resource, namespace string) (objects []*T, err error) {
	for limit := int64(pageSize); limit <= largestPage; limit *= 4 {
		objects, err = listPages[T](ctx, r, of, namespace, limit)
		if !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) && !apierrors.IsUnauthorized(err) {
			break
		}
	}
	return objects, err
}

func listPages[T any](ctx context.Context, r *reader, of resource, namespace string, limit int64) (objects []*T, err error) {
	for _, version := range of.versions {
		client := r.client.Resource(schema.GroupVersionResource{Group: of.group, Version: version, Resource: of.name}).Namespace(namespace)
		for options := (metav1.ListOptions{Limit: limit}); r.err == nil; {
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
