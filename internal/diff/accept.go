package diff

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/manifest"
	"github.com/landfall/landfall/internal/scenariofile"
)

const emptyAcceptFile = "apiVersion: " + scenario.APIVersion + "\nkind: AcceptedChanges\nchanges: []\n"

// AcceptFile lists the changes that are intended.
type AcceptFile struct {
	path    string
	root    manifest.Node
	entries []acceptance
}

// acceptance takes any value where it gives none.
type acceptance struct {
	Key    string  `yaml:"key"`
	From   *string `yaml:"from,omitempty"`
	To     *string `yaml:"to,omitempty"`
	source result.Position
}

// ReadAcceptFile reads and checks a file. With create set, one that does not exist is empty.
func ReadAcceptFile(path string, create bool) (*AcceptFile, error) {
	roots, err := manifest.ReadFile(path)
	if create && (errors.Is(err, fs.ErrNotExist) || err == nil && len(roots) == 0) {
		roots, err = manifest.Parse(path, []byte(emptyAcceptFile))
	}
	var errs manifest.Errors
	if errs.Add(result.Position{}, err); err == nil && len(roots) != 1 {
		errs.Addf(result.Position{File: path, Line: 1}, "expected one document of kind AcceptedChanges, found %d", len(roots))
	}
	if len(errs) > 0 {
		return nil, errs.Err()
	}
	file := &AcceptFile{path: path, root: roots[0]}
	head := fieldsOf(file.root, &errs, "apiVersion", "kind", "changes")
	if head["apiVersion"].Node == nil || head["apiVersion"].Value != scenario.APIVersion || head["kind"].Node == nil ||
		head["kind"].Value != "AcceptedChanges" {
		errs.Addf(file.root.Position(), "expected apiVersion %s and kind AcceptedChanges", scenario.APIVersion)
	}
	changes, listed := head["changes"]
	if !listed || changes.Kind != yaml.SequenceNode && !changes.IsNull() {
		errs.Addf(file.root.Position(), "expected a list of changes")
		return nil, errs.Err()
	}
	for _, item := range changes.Items() {
		file.entries = append(file.entries, readAcceptance(item, &errs))
	}
	if len(errs) > 0 {
		return nil, errs.Err()
	}
	return file, nil
}

func fieldsOf(node manifest.Node, errs *manifest.Errors, known ...string) map[string]manifest.Node {
	fields := map[string]manifest.Node{}
	if node.Kind != yaml.MappingNode {
		errs.Addf(node.Position(), "expected a map of %s, found %s", strings.Join(known, ", "), node.Describe())
		return fields
	}
	for _, field := range node.Fields() {
		if fields[field.Key.Value] = field.Value; !slices.Contains(known, field.Key.Value) {
			errs.Addf(field.Key.Position(), "unknown key %q; the keys are %s", field.Key.Value, strings.Join(known, ", "))
		}
	}
	return fields
}

func readAcceptance(item manifest.Node, errs *manifest.Errors) acceptance {
	fields := fieldsOf(item, errs, "key", "from", "to", "reason")
	text := func(name string) *string {
		value, written := fields[name]
		if !written {
			return nil
		}
		if value.Kind != yaml.ScalarNode {
			errs.Addf(value.Position(), "%s must be text, not %s", name, value.Describe())
		}
		return &value.Value
	}
	entry := acceptance{Key: *cmp.Or(text("key"), new("")), From: text("from"), To: text("to"), source: item.Position()}
	if entry.Key == "" && item.Kind == yaml.MappingNode {
		errs.Addf(item.Position(), "an accepted change needs the key that diff printed")
	}
	return entry
}

func (a acceptance) covers(change result.Change) bool {
	return a.Key == change.Key && (a.From == nil || *a.From == change.From) && (a.To == nil || *a.To == change.To)
}

// Apply marks the changes that the file lists. It notes each entry that matched nothing, if it
// is about one of the scenarios and that was compared.
func (f *AcceptFile) Apply(d *result.Diff, scenarios []*scenario.Scenario) {
	byKey := map[string]*result.Change{}
	for i := range d.Changes {
		byKey[d.Changes[i].Key] = &d.Changes[i]
	}
	for _, entry := range f.entries {
		message := "the accepted change " + entry.Key + " did not occur; remove it"
		if change := byKey[entry.Key]; change != nil && entry.covers(*change) {
			change.Accepted = true
			continue
		} else if change != nil {
			message = "the change " + entry.Key + " is no longer the one that was accepted"
		} else if !wasCompared(entry.Key, scenarios, d) {
			continue
		}
		d.Notes = append(d.Notes, result.Note{Message: message, Source: entry.source})
	}
}

// Extend writes the changes that the file lacks into it. It replaces an entry whose change has
// other values now, and keeps the other entries and the comments.
func (f *AcceptFile) Extend(d *result.Diff) error {
	field, _ := f.root.Field("changes")
	list := field.Value.Node
	list.Kind, list.Tag, list.Value, list.Style = yaml.SequenceNode, "!!seq", "", 0
	for _, change := range d.Changes {
		if slices.ContainsFunc(f.entries, func(entry acceptance) bool { return entry.covers(change) }) {
			continue
		}
		entry := acceptance{Key: change.Key, From: &change.From, To: &change.To}
		// Which of several equal nodes a placement names varies from run to run.
		if change.Aspect == result.AspectPlacement {
			entry.From, entry.To = nil, nil
		}
		node := &yaml.Node{}
		if err := node.Encode(entry); err != nil {
			return err
		}
		if i := slices.IndexFunc(f.entries, func(old acceptance) bool { return old.Key == entry.Key }); i >= 0 {
			f.entries[i], list.Content[i] = entry, node
		} else {
			f.entries, list.Content = append(f.entries, entry), append(list.Content, node)
		}
	}
	// The comments above and below everything belong to the document.
	var document yaml.Node
	if old, err := os.ReadFile(f.path); err == nil {
		_ = yaml.Unmarshal(old, &document) // It has been read once already.
	}
	document.Kind, document.Content = yaml.DocumentNode, []*yaml.Node{f.root.Node}
	return os.WriteFile(f.path, scenariofile.Documents(&document), 0o644)
}

func wasCompared(key string, scenarios []*scenario.Scenario, found *result.Diff) bool {
	return slices.ContainsFunc(scenarios, func(s *scenario.Scenario) bool { return strings.HasPrefix(key, s.Name+":") }) &&
		!slices.ContainsFunc(found.NotCompared, func(s result.SetAside) bool { return strings.HasPrefix(key, s.Scenario+":") })
}
