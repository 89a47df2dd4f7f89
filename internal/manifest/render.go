package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	release "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/builtin"
)

// Target is what a chart can learn of the cluster that it is installed in.
type Target struct {
	Namespace string
	// Revision is 1 for an install, and more for an upgrade.
	Revision int
	// Version is that of Kubernetes, and APIs has each GROUP/VERSION and GROUP/VERSION/KIND, sorted.
	Version string
	APIs    []string
	// Lookup answers the template function of that name. If it is nil, nothing is found.
	Lookup func(Query) (map[string]any, error)
}

// Query asks for one object or, with no name, for a list.
type Query struct{ APIVersion, Kind, Namespace, Name string }

// Rendering is what Helm would send, in order. Its objects are shared, and must not be changed.
type Rendering struct {
	// Before and After are the hooks that run around the release's own Objects.
	Before, Objects, After []Object
	// Secrets are the passwords and keys that the templates made up.
	Secrets []string

	definitions []Object
	target      Target
	answers     map[Query]map[string]any
}

// All lists the chart's definitions, and then the hooks and objects in order.
func (r *Rendering) All() []Object { return slices.Concat(r.definitions, r.Before, r.Objects, r.After) }

// Render gives the same objects for the same target, and works them out once. An error of the chart's
// is of type [Errors].
func (c *Chart) Render(target Target) (*Rendering, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	constraint := c.chart.Metadata.KubeVersion
	version, err := common.ParseKubeVersion(target.Version)
	if err != nil {
		return nil, err
	}
	if constraint != "" && !chartutil.IsCompatibleRange(constraint, version.String()) {
		return nil, errorAt(c.Path, 0, "the chart needs Kubernetes %s, and the cluster has %s", constraint, target.Version)
	}
	at := slices.IndexFunc(c.renderings, func(earlier *Rendering) bool { return earlier.holdsFor(target) })
	if at >= 0 {
		return c.renderings[at], nil
	}
	rendering, err := c.render(target, nil)
	if err != nil {
		return nil, err
	}
	// One that has read stored objects would not hold again, as their UIDs differ from run to run.
	c.renderings = slices.DeleteFunc(c.renderings, func(earlier *Rendering) bool { return earlier.target.isLike(target) })
	c.renderings = append(c.renderings, rendering)
	return rendering, nil
}

func (t Target) isLike(other Target) bool {
	return t.Namespace == other.Namespace && t.Revision == other.Revision && t.Version == other.Version && slices.Equal(t.APIs, other.APIs)
}

func (t Target) lookup(query Query) (map[string]any, error) {
	if t.Lookup == nil {
		return map[string]any{}, nil
	}
	return t.Lookup(query)
}

func (r *Rendering) holdsFor(target Target) bool {
	if !r.target.isLike(target) {
		return false
	}
	for query, then := range r.answers {
		now, err := target.lookup(query)
		if err != nil || !reflect.DeepEqual(now, then) {
			return false
		}
	}
	return true
}

// renderPreview installs the chart in an empty cluster of the default version. A chart may rightly
// refuse that cluster with fail, so that refusal is left for the real one.
func (c *Chart) renderPreview(namespace string) (*Rendering, error) {
	markTemplates(c.chart)
	target := Target{Namespace: namespace, Revision: 1, Version: components.DefaultKubernetes, APIs: builtin.StableAPIs()}
	rendering, err := c.render(target, nil)
	if err == nil {
		return rendering, nil
	}
	rendering, again := c.render(target, template.FuncMap{"fail": func(string) string { return "" }})
	if again != nil || len(rendering.All()) == 0 {
		return nil, err
	}
	return rendering, nil
}

func (c *Chart) render(target Target, overrides template.FuncMap) (*Rendering, error) {
	rendering := &Rendering{definitions: c.definitions, target: target, answers: map[Query]map[string]any{}}
	rendering.target.Lookup = nil
	random := newFixedRandom(fmt.Sprint(target.Namespace, "/", c.Release), target.Revision)
	functions := random.functions()
	var lost error
	functions["lookup"] = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		query := Query{apiVersion, kind, namespace, name}
		answer, err := target.lookup(query)
		lost = cmp.Or(lost, err)
		rendering.answers[query] = runtime.DeepCopyJSON(answer)
		return answer, err
	}
	maps.Copy(functions, overrides)
	files, err := c.execute(target, functions)
	if lost != nil {
		return nil, lost
	}
	if err != nil {
		return nil, c.placed(err)
	}
	err = c.sort(files, rendering)
	rendering.Secrets = random.secrets(rendering.All())
	return rendering, err
}

func (c *Chart) execute(target Target, functions template.FuncMap) (map[string]string, error) {
	version, err := common.ParseKubeVersion(target.Version)
	if err != nil {
		return nil, err
	}
	capabilities := &common.Capabilities{KubeVersion: *version, APIVersions: target.APIs, HelmVersion: common.DefaultCapabilities.HelmVersion}
	// Helm's own builds add the patch, without which charts cannot compare the version.
	if strings.Count(capabilities.HelmVersion.Version, ".") == 1 {
		capabilities.HelmVersion.Version += ".0"
	}
	options := common.ReleaseOptions{
		Name: c.Release, Namespace: target.Namespace, Revision: target.Revision, IsInstall: target.Revision == 1, IsUpgrade: target.Revision > 1,
	}
	values, err := valuesutil.ToRenderValues(c.chart, cloneValue(map[string]any(c.values)).(map[string]any), options, capabilities)
	if err != nil {
		return nil, err
	}
	files, err := engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(context.Background(), c.chart, values)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	return files, err
}

var (
	templateLine = regexp.MustCompile(`([^\s(]+/templates/[^\s:]+):(\d+)(?::\d+)?\)?:?`)
	invalidYAML  = regexp.MustCompile(`^YAML parse error on ([^\s:]+): (?:.*yaml: )?(.*)`)
	// A schema's complaint quotes the value, which may be a password.
	quotedValue = regexp.MustCompile(`': '.*?' (does not match|is not valid)`)
)

// placed puts one of Helm's errors at the first line of a template that it names.
func (c *Chart) placed(err error) Errors {
	message := quotedValue.ReplaceAllString(oneLine(err).Error(), "': the value $1")
	if match := invalidYAML.FindStringSubmatch(message); match != nil {
		return errorAt(c.fileOf(match[1]), 0, "its output is not valid YAML: %s", match[2])
	}
	match := templateLine.FindStringSubmatch(message)
	if match == nil {
		return errorAt(c.Path, 0, "%s", message)
	}
	line, _ := strconv.Atoi(match[2])
	_, rest, _ := strings.Cut(message, match[0])
	return errorAt(c.fileOf(match[1]), line, "%s", strings.TrimSpace(rest))
}

// sort reads the rendered files into the order in which Helm sends their objects.
func (c *Chart) sort(files map[string]string, rendering *Rendering) error {
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return c.placed(err)
	}
	var errs Errors
	for _, manifest := range manifests {
		rendering.Objects = append(rendering.Objects, c.objectsIn(manifest.Name, manifest.Content, &errs)...)
	}
	for _, object := range rendering.Objects {
		c.claim(object, rendering.target.Namespace)
	}
	slices.SortStableFunc(hooks, func(a, b *release.Hook) int {
		return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name))
	})
	before, after := release.HookPreInstall, release.HookPostInstall
	if rendering.target.Revision > 1 {
		before, after = release.HookPreUpgrade, release.HookPostUpgrade
	}
	for _, hook := range hooks {
		if slices.Contains(hook.Events, before) {
			rendering.Before = append(rendering.Before, c.objectsIn(hook.Path, hook.Manifest, &errs)...)
		}
		if slices.Contains(hook.Events, after) {
			rendering.After = append(rendering.After, c.objectsIn(hook.Path, hook.Manifest, &errs)...)
		}
	}
	return errs.Err()
}

// claim adds what Helm marks a release's objects with, which policies see.
func (c *Chart) claim(object Object, namespace string) {
	set := func(field, key, value string) {
		// Check has found the metadata to be a map.
		metadata := object.Object["metadata"].(map[string]any)
		entries, _ := metadata[field].(map[string]any)
		metadata[field] = map[string]any(Values(entries).With(Values{key: value}))
	}
	set("labels", "app.kubernetes.io/managed-by", "Helm")
	set("annotations", "meta.helm.sh/release-name", c.Release)
	set("annotations", "meta.helm.sh/release-namespace", namespace)
}

func documentsOf(text string) []string {
	split := releaseutil.SplitManifests(text)
	documents := make([]string, len(split))
	for i := range documents {
		documents[i] = split[fmt.Sprint("manifest-", i)]
	}
	return documents
}

// objectsIn reads one document as Helm does, for which the last of two equal keys wins. A chart's
// user cannot mend its templates.
func (c *Chart) objectsIn(name, document string, errs *Errors) []Object {
	source := result.Position{File: c.fileOf(path.Clean(name))}
	var content map[string]any
	err := utilyaml.Unmarshal([]byte(document), &content)
	if err != nil {
		errs.Add(source, errors.New("it holds a document that is no Kubernetes object"))
		return nil
	}
	contents := []any{content}
	items, isList := content["items"]
	if isList && strings.HasSuffix(fmt.Sprint(content["kind"]), "List") {
		contents, _ = items.([]any)
	}
	var objects []Object
	for _, item := range contents {
		fields, _ := item.(map[string]any)
		if len(fields) == 0 {
			continue
		}
		object := Object{Unstructured: &unstructured.Unstructured{Object: fields}, Source: source, Chart: c}
		// The API server would pick the ending at random.
		if object.GetName() == "" && object.GetGenerateName() != "" {
			object.SetName(object.GetGenerateName() + "hook")
		}
		problems := object.Check()
		*errs = append(*errs, problems...)
		if len(problems) == 0 {
			objects = append(objects, object)
		}
	}
	return objects
}
