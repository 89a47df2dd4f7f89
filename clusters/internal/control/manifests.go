package control

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/url"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

// Documents splits a program's own YAML file. Nothing is parsed: CRDs are megabytes, and most runs need none.
func Documents(file []byte) [][]byte { return bytes.Split(file, []byte("\n---\n")) }

// Install creates manifests, and waits until the roles among them are in force and the CRDs are served.
func (c *Cluster) Install(ctx context.Context, manifests [][]byte) error {
	if err := c.create(ctx, manifests, ""); err != nil {
		return err
	}
	if err := c.ProveRoles(ctx); err != nil {
		return err
	}
	if err := c.proveDefinitions(ctx, 0); err != nil {
		return err
	}
	return c.Journal.Sync(ctx)
}

// create sends the documents in order, apart from CRDs, which are slow and go side by side.
func (c *Cluster) create(ctx context.Context, documents [][]byte, webhook string) error {
	config := c.RESTConfig()
	config.WarningHandler = rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	var definitions errgroup.Group
	for _, document := range documents {
		object := &unstructured.Unstructured{}
		if err = yaml.Unmarshal(document, &object.Object); err != nil {
			break
		}
		send := func() error {
			resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
			_, err := client.Resource(resource).Namespace(object.GetNamespace()).Create(ctx, object, metav1.CreateOptions{})
			return err
		}
		switch object.GetKind() {
		case "":
		case "CustomResourceDefinition":
			dropDescriptions(object.Object)
			definitions.Go(send)
		case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration":
			err = cmp.Or(c.redirect(object, webhook), send())
		default:
			err = send()
		}
		if err != nil {
			break
		}
	}
	return errors.Join(err, definitions.Wait())
}

// redirect points each webhook of a configuration at the same path below another URL.
func (c *Cluster) redirect(object *unstructured.Unstructured, base string) (err error) {
	// A mutating webhook has every field of a validating one.
	var configuration admissionv1.MutatingWebhookConfiguration
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &configuration); err != nil {
		return err
	}
	for i, hook := range configuration.Webhooks {
		target, err := url.Parse(ptr.Deref(hook.ClientConfig.URL, ""))
		if err != nil {
			return err
		}
		if service := hook.ClientConfig.Service; service != nil {
			target.Path = ptr.Deref(service.Path, "")
		}
		hook.ClientConfig = admissionv1.WebhookClientConfig{URL: new(base + target.Path), CABundle: c.Run.Authority.Cert}
		// A busy machine must not turn into a refusal.
		hook.TimeoutSeconds = new(int32(30))
		configuration.Webhooks[i] = hook
	}
	object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&configuration)
	return err
}

// dropDescriptions removes the prose from a schema. It is most of the bytes, and the API server
// decodes them several times at every start. A property called description is a map, and stays.
func dropDescriptions(node any) {
	switch node := node.(type) {
	case map[string]any:
		if _, prose := node["description"].(string); prose {
			delete(node, "description")
		}
		for key, child := range node {
			if key != "default" {
				dropDescriptions(child)
			}
		}
	case []any:
		for _, child := range node {
			dropDescriptions(child)
		}
	}
}
