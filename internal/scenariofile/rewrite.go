package scenariofile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/manifest"
)

// Revision is a scenario as it was read, and as it should be. Only expectations differ, and a
// step's new ones come after its old.
type Revision struct{ Old, New *scenario.Scenario }

// Changes says what differs, one expectation or field at a time, at the old lines.
func (r Revision) Changes() []result.Note {
	var notes []result.Note
	for i, step := range r.Old.Steps {
		old := expectList(step.Expect).Content
		for j, e := range expectList(r.New.Steps[i].Expect).Content {
			subject := e.Content[0].Value + ": " + inline(e.Content[1])
			if j >= len(old) {
				notes = append(notes, result.Note{Source: step.Source, Message: "added " + strings.TrimSuffix(inline(e)[1:], "}")})
				continue
			}
			note := func(format string, args ...any) {
				notes = append(notes, result.Note{Source: step.Expect[j].Common().Source, Message: subject + ": " + fmt.Sprintf(format, args...)})
			}
			for key, was := range pairs(old[j]) {
				if now := valueOf(e, key.Value); now == nil {
					note("removed %s: %s", key.Value, inline(was))
				} else if !same(was, now) {
					note("%s was %s, now %s", key.Value, inline(was), inline(now))
				}
			}
			for key, now := range pairs(e) {
				if valueOf(old[j], key.Value) == nil {
					note("added %s: %s", key.Value, inline(now))
				}
			}
		}
	}
	return notes
}

// Rewrite makes revisions in the file from which their scenarios were read. All that does not
// differ keeps its bytes, and every comment stays.
func Rewrite(data []byte, revisions ...Revision) ([]byte, error) {
	codec := encodingOf(data)
	plain, err := codec.NewDecoder().Bytes(data)
	if err != nil {
		return nil, err
	}
	if json.Valid(plain) {
		return nil, errors.New("the file is JSON, and only YAML is rewritten")
	}
	roots, err := manifest.Parse("", plain)
	if err != nil {
		return nil, err
	}
	e := &editor{source: newSource(string(plain))}
	for _, revision := range revisions {
		at := slices.IndexFunc(roots, func(root manifest.Node) bool { return root.Line == revision.Old.Source.Line })
		if at < 0 {
			return nil, fmt.Errorf("the file has no scenario at line %d", revision.Old.Source.Line)
		}
		if steps := valueOf(roots[at].Node, "steps"); steps != nil && !isFlow(steps) && steps.Kind == yaml.SequenceNode {
			e.dashIndent = strings.TrimPrefix(e.indent(e.dash(steps, 0)), e.indent(e.start(roots[at].Content[0])))
		}
		e.descend(roots[at].Node, outline(revision.Old), outline(revision.New))
	}
	if e.err != nil {
		return nil, e.err
	}
	edited := e.result()
	after, err := manifest.Parse("", edited)
	if err != nil || !slices.EqualFunc(roots, after, func(a, b manifest.Node) bool { return same(actionsOf(a.Node), actionsOf(b.Node)) }) {
		return nil, errors.New("writing the expectations would alter another value of the file")
	}
	return codec.NewEncoder().Bytes(edited)
}

// actionsOf is a scenario's document without its expectations.
func actionsOf(root *yaml.Node) *yaml.Node {
	without := func(node *yaml.Node, name string) *yaml.Node {
		rest := &yaml.Node{Kind: node.Kind, Value: node.Value}
		for key, value := range pairs(node) {
			if key.Value != name {
				rest.Content = append(rest.Content, key, value)
			}
		}
		return rest
	}
	actions := without(root, "steps")
	for _, step := range cmp.Or(valueOf(root, "steps"), &yaml.Node{}).Content {
		actions.Content = append(actions.Content, without(step, "expect"))
	}
	return actions
}

// encodingOf goes by the byte-order mark, as the reader does.
func encodingOf(data []byte) encoding.Encoding {
	for mark, codec := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(data, []byte(mark)) {
			return codec
		}
	}
	return encoding.Nop
}

// outline is the part of a scenario's document that a revision can change.
func outline(s *scenario.Scenario) *yaml.Node {
	steps := &yaml.Node{Kind: yaml.SequenceNode}
	for _, step := range s.Steps {
		node := &yaml.Node{Kind: yaml.MappingNode}
		if len(step.Expect) > 0 {
			node.Content = []*yaml.Node{text("expect"), expectList(step.Expect)}
		}
		steps.Content = append(steps.Content, node)
	}
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text("steps"), steps}}
}
