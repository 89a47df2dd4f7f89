package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apiextensionsv1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
)

// Capabilities returns the cluster's version and, in order, each GROUP/VERSION and GROUP/VERSION/KIND
// that it serves. Those of CRDs are read from the CRDs, since discovery lags behind them.
func (c *Client) Capabilities(ctx context.Context) (string, []string, error) {
	err := c.cluster.Enforce(ctx)
	if err == nil && c.ownAPIs == nil {
		err = c.readOwnAPIs(ctx)
	}
	if err != nil {
		return "", nil, err
	}
	apis := slices.Clone(c.ownAPIs)
	for _, object := range c.cluster.Objects(apiextensionsv1.Resource("customresourcedefinitions")) {
		definition, ok := object.(*unstructured.Unstructured)
		if !ok {
			return "", nil, fmt.Errorf("the CRD %s is stored as a %T", object.GetName(), object)
		}
		apis = append(apis, apisOf(definition.Object)...)
	}
	slices.Sort(apis)
	return c.version, slices.Compact(apis), nil
}

func apisOf(definition map[string]any) []string {
	group, _, _ := unstructured.NestedString(definition, "spec", "group")
	kind, _, _ := unstructured.NestedString(definition, "spec", "names", "kind")
	list, _, _ := unstructured.NestedFieldNoCopy(definition, "spec", "versions")
	versions, _ := list.([]any)
	var apis []string
	for _, version := range versions {
		fields, _ := version.(map[string]any)
		if fields["served"] == true {
			name := fmt.Sprint(group, "/", fields["name"])
			apis = append(apis, name, name+"/"+kind)
		}
	}
	return apis
}

// readOwnAPIs asks for what no scenario changes.
func (c *Client) readOwnAPIs(ctx context.Context) error {
	var info version.Info
	var services struct {
		Items []struct {
			Metadata metav1.ObjectMeta
			Spec     schema.GroupVersion
		}
	}
	err := errors.Join(
		decode(ctx, c.admin.Get().AbsPath("/version"), &info),
		decode(ctx, c.admin.Get().AbsPath("/apis/apiregistration.k8s.io/v1/apiservices"), &services),
	)
	if err != nil {
		return err
	}
	apis := []string{"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService"}
	for _, service := range services.Items {
		isOfCRD := service.Metadata.Labels["kube-aggregator.kubernetes.io/automanaged"] == "true"
		if isOfCRD {
			continue
		}
		kinds, err := c.kindsOf(ctx, service.Spec)
		if err != nil {
			return err
		}
		for _, kind := range kinds {
			apis = append(apis, service.Spec.String(), service.Spec.String()+"/"+kind.Kind)
		}
	}
	c.version, c.ownAPIs = info.GitVersion, apis
	return nil
}

func decode[T any](ctx context.Context, request *rest.Request, into *T) error {
	body, err := request.Do(ctx).Raw()
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// Lookup returns an object or, with no name, a list. What does not exist is an empty map.
func (c *Client) Lookup(ctx context.Context, apiVersion, kindName, namespace, name string) (map[string]any, error) {
	found := map[string]any{}
	kinds, err := c.kindsOf(ctx, schema.FromAPIVersionAndKind(apiVersion, kindName).GroupVersion())
	at := slices.IndexFunc(kinds, func(kind Kind) bool { return kind.Kind == kindName })
	if err != nil || at < 0 {
		return found, err
	}
	var body []byte
	target := TargetOf(kinds[at], namespace, name)
	if name != "" {
		body, err = c.Get(ctx, target)
	} else {
		target.Kind.Namespaced = target.Kind.Namespaced && namespace != ""
		body, err = target.collection(c.admin.Get()).Do(ctx).Raw()
	}
	if body == nil || err != nil {
		return found, err
	}
	return found, utiljson.Unmarshal(body, &found)
}

// Replicas reads the scale subresource. It is 0 for what does not exist, or has none.
func (c *Client) Replicas(ctx context.Context, target Target) (int, error) {
	if target.Kind.Resource == "" {
		return 0, nil
	}
	var scale autoscalingv1.Scale
	err := decode(ctx, target.object(c.admin.Get()).SubResource("scale"), &scale)
	// The API server cannot make a Scale of a custom resource that leaves its replicas out.
	if apierrors.IsNotFound(err) || apierrors.IsInternalError(err) {
		return 0, nil
	}
	return int(scale.Spec.Replicas), err
}
