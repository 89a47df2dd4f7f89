package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/landfall/landfall/harness/result"
)

// kustomize keeps its OpenAPI schema in a global variable.
var kustomizeLock sync.Mutex

// build runs kustomize on a kustomization file, as kubectl apply -k does.
func build(file string) (Set, error) {
	at := result.Position{File: file, Line: 1}
	disk := &watchedDisk{FileSystem: filesys.MakeFsOnDisk(), folder: filepath.Dir(file), origins: map[string][]origin{}}
	built, err := disk.run()
	if len(disk.errs) > 0 {
		return Set{Files: disk.files}, disk.errs.Err()
	}
	if err != nil {
		return Set{Files: disk.files}, errorAt(file, at.Line, "kustomize: %s", disk.redact(err.Error()))
	}
	set, err := ParseObjects(file, built)
	set.Files = append(slices.Clone(disk.files), Absolute(disk.folder))
	// Lines of kustomize's output mean nothing to the user.
	for i, object := range set.Objects {
		set.Objects[i].Source = cmp.Or(disk.originOf(object), at)
	}
	for i := range set.Notes {
		set.Notes[i].Source = at
	}
	var errs Errors
	errs.Add(at, err)
	for i := range errs {
		errs[i].Source = at
	}
	return set, errs.Err()
}

// watchedDisk sees each file before kustomize does. It records the file, holds it to the same
// checks as any other, and withholds one that would send kustomize to the network.
type watchedDisk struct {
	filesys.FileSystem
	folder  string
	files   []string
	errs    Errors
	origins map[string][]origin
	secrets []string
	// ownSchema is set if a kustomization replaces kustomize's global OpenAPI schema.
	ownSchema bool
	// plain are the files that generators have yet to read, and take as they are.
	plain []string
}

type origin struct {
	name   string
	source result.Position
}

func (d *watchedDisk) run() (built []byte, err error) {
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	defer func() {
		if d.ownSchema {
			openapi.ResetOpenAPI()
		}
		if cause := recover(); cause != nil {
			err = fmt.Errorf("cannot build this: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	resources, err := krusty.MakeKustomizer(options).Run(d, Absolute(d.folder))
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}

// ReadFile implements [filesys.FileSystem].
func (d *watchedDisk) ReadFile(path string) ([]byte, error) {
	data, err := readBytes(path)
	if errors.As(err, new(Errors)) {
		d.errs.Add(result.Position{}, err)
	}
	if err != nil {
		return nil, err
	}
	d.files = append(d.files, path)
	if i := slices.Index(d.plain, path); i >= 0 && !isKustomization(path) {
		d.plain = slices.Delete(d.plain, i, i+1)
		d.secrets = append(d.secrets, strings.FieldsFunc(string(data), func(r rune) bool { return strings.ContainsRune("=\r\n", r) })...)
		return data, nil
	}
	roots, err := Parse(d.shown(path), data)
	d.errs.Add(result.Position{}, err)
	for _, root := range roots {
		d.inspect(root, path)
	}
	if len(d.errs) > 0 {
		return nil, d.errs
	}
	return data, nil
}

// shown spells one of kustomize's absolute paths from the folder as the user gave it.
func (d *watchedDisk) shown(path string) string {
	if root, err := filepath.EvalSymlinks(Absolute(d.folder)); err == nil {
		if relative, err := filepath.Rel(root, path); err == nil {
			return filepath.Join(d.folder, relative)
		}
	}
	return path
}

func (d *watchedDisk) inspect(root Node, path string) {
	kind := root.text("kind")
	if isKustomization(path) || root.text("apiVersion") == "builtin" {
		d.inspectSettings(root, "", filepath.Dir(path))
		return
	}
	if items, ok := root.Field("items"); ok && strings.HasSuffix(kind, "List") {
		for _, item := range items.Value.Items() {
			d.inspect(item, path)
		}
	}
	if metadata, ok := root.Field("metadata"); ok {
		d.origins[kind] = append(d.origins[kind], origin{metadata.Value.text("name"), root.Position()})
	}
	d.keepSecretsOf(root)
}

// keepSecretsOf takes an object or a patch. A patch may get its kind from its target, or be a list of operations.
func (d *watchedDisk) keepSecretsOf(root Node) {
	for _, field := range root.Fields() {
		if root.text("kind") != "ConfigMap" && (field.Key.Value == "data" || field.Key.Value == "stringData") {
			d.keepSecret(field.Value)
		}
	}
	for _, operation := range root.Items() {
		value, has := operation.Field("value")
		if has && secretPath.MatchString(operation.text("path")) {
			d.keepSecret(value.Value)
		}
	}
}

// keepSecretsOfPatch takes one that is written in place. Of one that cannot be parsed, any line may be secret.
func (d *watchedDisk) keepSecretsOfPatch(patch string) {
	roots, err := Parse("", []byte(patch))
	if err != nil {
		d.secrets = append(d.secrets, patch)
	}
	for _, root := range roots {
		d.keepSecretsOf(root)
	}
}

func (d *watchedDisk) keepSecret(node Node) {
	d.secrets = append(d.secrets, node.Value)
	for _, field := range node.Fields() {
		d.keepSecret(field.Value)
	}
	for _, item := range node.Items() {
		d.keepSecret(item)
	}
}

var (
	generatedKinds = map[string]string{"configmapgenerator": "ConfigMap", "secretgenerator": "Secret"}

	secretPath = regexp.MustCompile(`^/?(data|stringData)(/|$)`)
	remote     = regexp.MustCompile(`(?i)^(git::|(https?|ssh|file):|[a-z][a-z0-9-]*@|github\.com[/:])`)
	// pathKeys are the settings whose values kustomize loads. It takes keys in any case.
	pathKeys = []string{
		"resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators",
		"patchesstrategicmerge", "path", "paths", "files", "envs", "env", "targetfilepath",
	}
)

// inspectSettings walks a kustomization, or the settings of a built-in plugin. key is the one above node.
func (d *watchedDisk) inspectSettings(node Node, key, folder string) {
	if kind, ok := generatedKinds[key]; ok {
		d.origins[kind] = append(d.origins[kind], origin{node.text("name"), node.Position()})
	}
	for _, field := range node.Fields() {
		// These hold the user's own keys, and nothing to load.
		if name := strings.ToLower(field.Key.Value); !slices.Contains([]string{"annotations", "commonannotations"}, name) {
			d.ownSchema = d.ownSchema || name == "openapi"
			d.inspectSettings(field.Value, name, folder)
		}
	}
	for _, item := range node.Items() {
		d.inspectSettings(item, key, folder)
	}
	if node.Kind != yaml.ScalarNode {
		return
	}
	target := fmt.Sprint(node.scalar(&d.errs))
	_, value, named := strings.Cut(target, "=")
	switch key {
	case "patch", "patches", "patchesstrategicmerge":
		d.keepSecretsOfPatch(target)
	case "literals":
		d.secrets = append(d.secrets, target, value)
	case "files", "envs", "env":
		if named && key == "files" {
			target = value
		}
		d.plain = append(d.plain, filepath.Join(folder, target))
	case "generators", "transformers", "validators":
		// An entry may be a plugin's settings, written in place.
		inline, err := Parse(node.File, []byte(target))
		if err != nil {
			d.errs.Addf(node.Position(), "the entry of %s is neither a path nor valid YAML", key)
		}
		for _, root := range inline {
			if root.Kind == yaml.MappingNode {
				d.inspectSettings(root, "", folder)
			}
		}
	}
	if slices.Contains(pathKeys, key) && remote.MatchString(target) {
		d.errs.Addf(node.Position(), "%s names a remote address, and Landfall fetches nothing; keep a copy beside the kustomization", key)
	}
}

// originOf finds where a built object was written: the first of its kind with the longest name
// that a prefix and a suffix could have turned into its own.
func (d *watchedDisk) originOf(object Object) result.Position {
	var best origin
	name := object.GetName()
	for _, candidate := range d.origins[object.GetKind()] {
		if len(candidate.name) > len(best.name) && strings.Contains(name, candidate.name) {
			best = candidate
		}
	}
	return best.source
}

// redact makes one line of kustomize's message, without the Secret values that it may quote.
func (d *watchedDisk) redact(message string) string {
	// It quotes a value as Go does, or as the patch has it: indented, line by line.
	var forms []string
	for _, secret := range d.secrets {
		for _, form := range append(strings.Split(secret, "\n"), secret) {
			form = strings.TrimSpace(form)
			quoted := strconv.Quote(form)
			forms = append(forms, form, quoted[1:len(quoted)-1])
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range forms {
		// Hiding every "a" or "1" would leave nothing to read.
		if len(secret) > 2 {
			message = strings.ReplaceAll(message, secret, "***")
		}
	}
	return strings.Join(strings.Fields(message), " ")
}
