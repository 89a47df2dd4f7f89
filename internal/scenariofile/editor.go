package scenariofile

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// editor changes the text of values. Each method takes a value as it is written, and what it meant
// before and should mean after, both as [expectList] would write them.
type editor struct {
	*source
	// dashIndent is how far this file indents a list under its key.
	dashIndent string
	edits      []edit
	err        error
}

type edit struct {
	from, to int
	text     string
}

func (e *editor) splice(from, to int, text string) { e.edits = append(e.edits, edit{from, to, text}) }

func (e *editor) result() []byte {
	slices.SortStableFunc(e.edits, func(a, b edit) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	var out []byte
	at := 0
	for _, change := range e.edits {
		out = append(append(out, e.text[at:max(at, change.from)]...), change.text...)
		at = max(at, change.to)
	}
	return append(out, e.text[at:]...)
}

func pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; i+1 < len(node.Content) && yield(node.Content[i], node.Content[i+1]); i += 2 {
			continue
		}
	}
}

func valueOf(node *yaml.Node, name string) *yaml.Node {
	for key, value := range pairs(node) {
		if key.Value == name {
			return value
		}
	}
	return nil
}

func same(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, same)
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}

func (e *editor) refuseShared(node *yaml.Node) {
	e.err = cmp.Or(e.err, fmt.Errorf("line %d is shared through a YAML anchor, so a change would reach its other uses", node.Line))
}

// descend changes the entries of a map or a list that differ.
func (e *editor) descend(written, before, after *yaml.Node) {
	switch {
	case same(before, after):
	case written.Kind != after.Kind || written.Anchor != "":
		e.refuseShared(written)
	case written.Kind == yaml.MappingNode:
		e.descendMap(written, before, after)
	default:
		e.descendList(written, before, after)
	}
}

func (e *editor) descendMap(written, before, after *yaml.Node) {
	removed := make([]bool, len(written.Content)/2)
	for key, was := range pairs(before) {
		now, value := valueOf(after, key.Value), valueOf(written, key.Value)
		switch {
		case now != nil && same(was, now):
		case value == nil:
			e.refuseShared(written)
		case now == nil:
			removed[slices.Index(written.Content, value)/2] = true
		default:
			e.change(written, value, was, now)
		}
	}
	var added []*yaml.Node
	for key, now := range pairs(after) {
		if valueOf(before, key.Value) != nil {
			continue
		}
		if value := valueOf(written, key.Value); value != nil {
			e.replace(written, value, now)
		} else {
			added = append(added, key, now)
		}
	}
	e.remove(written, 2, removed)
	e.add(written, added)
}

func (e *editor) descendList(written, before, after *yaml.Node) {
	if len(after.Content) >= len(before.Content) && after.Content[0].Kind == yaml.MappingNode {
		for i, was := range before.Content {
			e.descend(written.Content[i], was, after.Content[i])
		}
		e.add(written, after.Content[len(before.Content):])
		return
	}
	removed := make([]bool, len(before.Content))
	for i, was := range before.Content {
		removed[i] = !holds(after, was)
	}
	e.remove(written, 1, removed)
	e.add(written, slices.DeleteFunc(slices.Clone(after.Content), func(now *yaml.Node) bool { return holds(before, now) }))
}

func holds(collection, item *yaml.Node) bool {
	return slices.ContainsFunc(collection.Content, func(other *yaml.Node) bool { return same(item, other) })
}

// change edits a map's value in place if some of it can stay, and otherwise writes it anew.
func (e *editor) change(parent, written, before, after *yaml.Node) {
	alike := written.Kind == after.Kind && before.Kind == after.Kind && len(written.Content) == len(before.Content)
	survives := len(after.Content) > 0 && len(before.Content) > 0 && after.Kind == yaml.SequenceNode &&
		after.Content[0].Kind == yaml.MappingNode && len(after.Content) >= len(before.Content)
	for i, was := range before.Content {
		survives = survives || after.Kind == yaml.SequenceNode && holds(after, was) ||
			after.Kind == yaml.MappingNode && i%2 == 0 && valueOf(after, was.Value) != nil
	}
	// Only steps and expectations are not in flow style, and they hold more than is known here.
	if alike && survives || after.Kind != yaml.ScalarNode && !isFlow(after) {
		e.descend(written, before, after)
		return
	}
	e.replace(parent, written, after)
}

func (e *editor) replace(parent, written, after *yaml.Node) {
	if hasAnchor(written) {
		e.refuseShared(written)
	}
	key := parent.Content[slices.Index(parent.Content, written)-1]
	from, to, indent := e.start(written), e.end(written), e.indent(e.start(key))
	value := inline(after)
	if block := after.Kind == yaml.SequenceNode && !isFlow(after) && !isFlow(parent); block {
		from, value = e.end(key), ":"+e.blockList(indent+e.dashIndent, after.Content)
	} else if written.Line != key.Line {
		from, value = e.end(key), ": "+value
	}
	e.splice(from, to, value)
	e.keepComments(e.lineEnd(to), indent, e.comments(from, to, written))
}

func (e *editor) keepComments(at int, indent string, comments []string) {
	for _, kept := range comments {
		e.splice(at, at, e.newline+indent+kept)
	}
}

// remove takes out entries, of which each is width values long. At least one stays.
func (e *editor) remove(written *yaml.Node, width int, removed []bool) {
	for i := range removed {
		if !removed[i] {
			continue
		}
		entry := written.Content[i*width : (i+1)*width]
		if slices.ContainsFunc(entry, hasAnchor) {
			e.refuseShared(entry[0])
		}
		from, to := e.start(entry[0]), e.end(entry[width-1])
		switch {
		case !isFlow(written):
			if width == 1 {
				from = e.dash(written, i)
			}
			e.removeLines(from, e.lineEnd(to), entry)
			continue
		case slices.Contains(removed[:i], false):
			from = e.end(written.Content[i*width-1])
		default:
			to = e.start(written.Content[(i+1)*width])
		}
		e.splice(from, to, "")
		e.keepComments(e.lineEnd(e.end(written)), e.indent(e.start(written)), e.comments(from, to, entry...))
	}
}

func (e *editor) removeLines(from, to int, entry []*yaml.Node) {
	indent, comments := e.indent(from), e.comments(from, to, entry...)
	// An entry may share its first line with the dash of the list that it is in.
	before := strings.TrimRight(e.text[:from], " ")
	e.splice(len(strings.TrimSuffix(strings.TrimSuffix(before, "\n"), "\r")), to, "")
	e.keepComments(to, indent, comments)
}

// add puts keys with their values at the end of a map, or items at the end of a list.
func (e *editor) add(written *yaml.Node, content []*yaml.Node) {
	if len(content) == 0 {
		return
	}
	last := e.end(written.Content[len(written.Content)-1])
	e.keepUnterminated(written)
	switch {
	case isFlow(written):
		all := inline(flow(written.Kind, content...))
		e.splice(last, last, ", "+all[1:len(all)-1])
	case written.Kind == yaml.SequenceNode:
		e.splice(e.lineEnd(last), e.lineEnd(last), e.blockList(e.indent(e.dash(written, 0)), content))
	default:
		indent := e.indent(e.start(written.Content[0]))
		e.splice(e.lineEnd(last), e.lineEnd(last), e.newline+indent+e.blockMap(indent, content))
	}
}

var blockHeader = regexp.MustCompile(`^[|>]([0-9]?)[+-]?([0-9]?)`)

// keepUnterminated is for block text that ends a file with no final line break. It would gain one
// from the lines that are added, so its header must now strip that.
func (e *editor) keepUnterminated(node *yaml.Node) {
	for len(node.Content) > 0 {
		node = node.Content[len(node.Content)-1]
	}
	if !isBlockText(node) || strings.HasSuffix(node.Value, "\n") || e.lineEnd(e.end(node)) < len(e.text) {
		return
	}
	at := e.skip(e.start(node), properties)
	header := blockHeader.FindStringSubmatch(e.text[at:])
	stripped := edit{at + 1, at + len(header[0]), header[1] + header[2] + "-"}
	if !slices.Contains(e.edits, stripped) {
		e.edits = append(e.edits, stripped)
	}
}

func (e *editor) blockList(indent string, items []*yaml.Node) string {
	var out strings.Builder
	for _, item := range items {
		out.WriteString(e.newline + indent + "- ")
		if item.Kind == yaml.MappingNode && !isFlow(item) {
			out.WriteString(e.blockMap(indent+"  ", item.Content))
		} else {
			out.WriteString(inline(item))
		}
	}
	return out.String()
}

func (e *editor) blockMap(indent string, content []*yaml.Node) string {
	var lines []string
	for key, value := range pairs(&yaml.Node{Content: content}) {
		if value.Kind == yaml.SequenceNode && !isFlow(value) {
			lines = append(lines, inline(key)+":"+e.blockList(indent+e.dashIndent, value.Content))
		} else {
			lines = append(lines, inline(key)+": "+inline(value))
		}
	}
	return strings.Join(lines, e.newline+indent)
}
