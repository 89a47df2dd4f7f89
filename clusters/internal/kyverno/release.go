package kyverno

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"regexp"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
)

const (
	// manifest is Kyverno's Helm chart, rendered with its default values.
	manifest = "config/install-latest-testing.yaml"
	// namespace is where the manifest puts Kyverno, and configName its ConfigMap.
	namespace  = "kyverno"
	configName = "kyverno"
)

// release is what one version of Kyverno installs by default.
type release struct {
	// documents has the manifest's YAML by kind. The CRDs are megabytes, and most runs parse none.
	documents  map[string][][]byte
	configMaps []corev1.ConfigMap
	// containers has each controller's flags and variables, by the name of its Deployment.
	containers map[string]corev1.Container
}

var kindLine = regexp.MustCompile(`(?m)^kind: (\w+)`)

func readRelease(install components.Install) (*release, error) {
	content, err := fs.ReadFile(install.Assets(), manifest)
	if err != nil {
		return nil, fmt.Errorf("reading Kyverno %s: %w", install.Version, err)
	}
	r := &release{documents: map[string][][]byte{}, containers: map[string]corev1.Container{}}
	for document := range bytes.SplitSeq(content, []byte("\n---\n")) {
		if kind := kindLine.FindSubmatch(document); kind != nil {
			r.documents[string(kind[1])] = append(r.documents[string(kind[1])], document)
		}
	}
	if r.configMaps, err = decode[corev1.ConfigMap](r.documents["ConfigMap"]); err != nil {
		return nil, err
	}
	deployments, err := decode[appsv1.Deployment](r.documents["Deployment"])
	for _, deployment := range deployments {
		r.containers[deployment.Name] = deployment.Spec.Template.Spec.Containers[0]
	}
	return r, err
}

func decode[T any](documents [][]byte) ([]T, error) {
	objects := make([]T, len(documents))
	for i, document := range documents {
		if err := yaml.Unmarshal(document, &objects[i]); err != nil {
			return nil, fmt.Errorf("reading Kyverno's %s: %w", manifest, err)
		}
	}
	return objects, nil
}

// These choose by name what a cluster gets of Kyverno's namespace and CRDs.
var (
	everything  = regexp.MustCompile(``)
	policyKinds = regexp.MustCompile(`^(?:\w*policies|policyexceptions|globalcontextentries)\.`)
)

func (r *release) install(of components.Install, names *regexp.Regexp) control.Install {
	return control.Install{
		Key:   fmt.Sprint("kyverno 1 ", of.Fingerprint, names),
		Apply: func(ctx context.Context, admin *rest.Config) error { return r.define(ctx, admin, names) },
	}
}

func (r *release) define(ctx context.Context, admin *rest.Config, names *regexp.Regexp) error {
	admin.WarningHandler = rest.NoWarnings{}
	client, err := dynamic.NewForConfig(admin)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for kind, resource := range map[string]schema.GroupVersionResource{
		"Namespace":                {Version: "v1", Resource: "namespaces"},
		"CustomResourceDefinition": {Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"},
	} {
		for _, document := range r.documents[kind] {
			group.Go(func() error {
				object := &unstructured.Unstructured{}
				if err := yaml.Unmarshal(document, &object.Object); err != nil || !names.MatchString(object.GetName()) {
					return err
				}
				dropDescriptions(object.Object)
				_, err := client.Resource(resource).Create(ctx, object, metav1.CreateOptions{})
				return err
			})
		}
	}
	return group.Wait()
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
