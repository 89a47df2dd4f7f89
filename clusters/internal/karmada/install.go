package karmada

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/process"
)

// installFormat changes whenever installDefinitions does.
const installFormat = 1

const (
	systemSpace = "karmada-system"
	secretSpace = "karmada-cluster"
)

// installDefinitions stores Karmada's CRDs. Bindings get no conversion webhook, which only their
// retired first version needs.
func (k *addon) installDefinitions(ctx context.Context, admin *rest.Config) error {
	client, err := dynamic.NewForConfig(admin)
	if err != nil {
		return err
	}
	crds := client.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	creates, ctx := errgroup.WithContext(ctx)
	err = fs.WalkDir(k.install.Assets(), "charts/karmada/_crds/bases", func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		creates.Go(func() error {
			content, err := fs.ReadFile(k.install.Assets(), path)
			if err != nil {
				return err
			}
			crd := &unstructured.Unstructured{}
			if err := yaml.Unmarshal(content, &crd.Object); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			dropDescriptions(crd.Object)
			_, err = crds.Create(ctx, crd, metav1.CreateOptions{})
			return err
		})
		return nil
	})
	return errors.Join(err, creates.Wait())
}

// dropDescriptions removes most of a schema's bulk, which the API server reads at every start.
func dropDescriptions(node any) {
	switch node := node.(type) {
	case map[string]any:
		if _, text := node["description"].(string); text {
			delete(node, "description")
		}
		for _, child := range node {
			dropDescriptions(child)
		}
	case []any:
		for _, child := range node {
			dropDescriptions(child)
		}
	}
}

func (k *addon) createNamespaces(ctx context.Context) error {
	for _, name := range []string{systemSpace, secretSpace} {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if _, err := k.hub.Client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// request starts a request to the hub in JSON.
func (k *addon) request(verb string, path ...string) *rest.Request {
	return k.hub.Client.Discovery().RESTClient().Verb(verb).AbsPath(path...).MaxRetries(0).
		SetHeader("Accept", "application/json").SetHeader("Content-Type", "application/json")
}

// aggregate has the hub serve Clusters from the aggregated server.
func (k *addon) aggregate(ctx context.Context, port int) error {
	name := k.aggregated.name
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: process.Loopback},
	}
	if _, err := k.hub.Client.CoreV1().Services(systemSpace).Create(ctx, service, metav1.CreateOptions{}); err != nil {
		return err
	}
	group, version, _ := strings.Cut(clusterVersion, "/")
	api := fmt.Appendf(nil, `{"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": %q}, "spec": {
		"group": %q, "version": %q, "groupPriorityMinimum": 2000, "versionPriority": 10, "caBundle": %q,
		"service": {"namespace": %q, "name": %q, "port": %d}}}`, version+"."+group, group, version, k.bundle(), systemSpace, name, port)
	if err := k.request("POST", "/apis/apiregistration.k8s.io/v1/apiservices").Body(api).Do(ctx).Error(); err != nil {
		return err
	}
	return control.Poll(ctx, k.hub.ServerWait("APIServices"), func() (bool, error) {
		return k.request("GET", clustersPath).Do(ctx).Error() == nil, nil
	})
}

func (k *addon) bundle() string { return base64.StdEncoding.EncodeToString(k.run.Authority.Cert) }

// installWebhooks stores this version's own webhook configurations, pointed at the address.
func (k *addon) installWebhooks(ctx context.Context, address string) error {
	content, err := fs.ReadFile(k.install.Assets(), "artifacts/deploy/webhook-configuration.yaml")
	if err != nil {
		return err
	}
	documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(bytes.ReplaceAll(content, []byte("{{caBundle}}"), []byte(k.bundle()))))
	for {
		// A mutating webhook has every field of a validating one.
		var configuration admissionv1.MutatingWebhookConfiguration
		if err := documents.Decode(&configuration); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i := range configuration.Webhooks {
			hook := &configuration.Webhooks[i]
			if hook.ClientConfig.URL == nil {
				return fmt.Errorf("the webhook %s of Karmada %s has no URL", hook.Name, k.install.Version)
			}
			upstream, err := url.Parse(*hook.ClientConfig.URL)
			if err != nil {
				return err
			}
			// A busy machine must not turn into a refusal.
			hook.ClientConfig.URL, hook.TimeoutSeconds = new("https://"+address+upstream.Path), new(int32(30))
		}
		body, err := json.Marshal(configuration)
		if err != nil {
			return err
		}
		if err := k.request("POST", "/apis", configuration.APIVersion, strings.ToLower(configuration.Kind)+"s").Body(body).Do(ctx).Error(); err != nil {
			return err
		}
	}
}

// proveWebhooks waits until one dry run comes back changed, and another is refused.
func (k *addon) proveWebhooks(ctx context.Context) error {
	for placement, sign := range map[string]string{
		`{}`: policyClaim + "permanent-id",
		`{"spreadConstraints": [{"spreadByField": "cluster", "minGroups": 2, "maxGroups": 1}]}`: "denied the request",
	} {
		body := fmt.Appendf(nil, `{"apiVersion": %q, "kind": "PropagationPolicy", "metadata": {"name": %q},
			"spec": {"resourceSelectors": [{"apiVersion": "v1", "kind": "ConfigMap"}], "placement": %s}}`, policyVersion, journal.Private, placement)
		var last []byte
		err := control.Poll(ctx, k.hub.ServerWait("webhooks"), func() (bool, error) {
			answer, _ := k.request("POST", "/apis", policyVersion, "namespaces", journal.Private, "propagationpolicies").
				Param("dryRun", metav1.DryRunAll).Body(body).DoRaw(ctx)
			if len(answer) > 0 {
				last = answer
			}
			return bytes.Contains(answer, []byte(sign)), nil
		})
		if timeout, ok := errors.AsType[*control.TimeoutError](err); ok {
			timeout.Reason += fmt.Sprintf(" (its last answer was %.600s)", last)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
