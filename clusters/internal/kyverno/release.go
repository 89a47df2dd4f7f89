package kyverno

import (
	"bytes"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
)

const (
	// manifest is Kyverno's Helm chart, rendered with its default values.
	manifest = "config/install-latest-testing.yaml"
	// namespace is where the manifest puts Kyverno, and configName its ConfigMap.
	namespace  = "kyverno"
	configName = "kyverno"
	// accountPrefix begins the user name of each of its controllers.
	accountPrefix = "system:serviceaccount:" + namespace + ":"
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
	for _, document := range control.Documents(content) {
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

// watcherRole is what Kyverno's chart adds to its roles along with --crdWatcher.
var watcherRole = [][]byte{[]byte(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "landfall:crd-watcher"}
rules: [{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}]`),
	control.Binding("landfall:crd-watcher", "landfall:crd-watcher", `{kind: Group, name: "system:serviceaccounts:`+namespace+`"}`),
}

const definitionKind = "CustomResourceDefinition"

var policyName = regexp.MustCompile(`(?m)^  name: (?:\w*policies|policyexceptions|globalcontextentries)\.`)

// policyDefinitions are the CRDs of what users write. Each has its name before its spec.
func (r *release) policyDefinitions() [][]byte {
	return slices.DeleteFunc(slices.Clone(r.documents[definitionKind]), func(document []byte) bool {
		metadata, _, _ := bytes.Cut(document, []byte("\nspec:"))
		return !policyName.Match(metadata)
	})
}
