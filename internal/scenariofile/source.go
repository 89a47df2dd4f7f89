package scenariofile

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// source is the text of a YAML file. The parser says where each value starts; this finds its end.
type source struct {
	text string
	// lines has the offset at which each line starts.
	lines   []int
	newline string
}

var (
	lineBreak = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)
	// properties are an anchor and a tag, which count as the start of their value.
	properties = regexp.MustCompile(`^([&!][^\s,\[\]{}]*(\s+|#.*)*)*`)
	quoted     = regexp.MustCompile(`^(?:"(?:[^"\\]|\\[\s\S])*"|'(?:[^']|'')*')`)
	gap        = regexp.MustCompile(`^(\s+|,|#[^\r\n]*)*`)
	comment    = regexp.MustCompile(`#[^\r\n]*`)
)

func newSource(text string) *source {
	s := &source{text: text, lines: []int{0}, newline: "\n"}
	for _, found := range lineBreak.FindAllStringIndex(text, -1) {
		s.lines = append(s.lines, found[1])
	}
	if strings.HasPrefix(lineBreak.FindString(text), "\r") {
		s.newline = lineBreak.FindString(text)
	}
	return s
}

func (s *source) start(node *yaml.Node) int {
	at := s.lines[min(node.Line, len(s.lines))-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[at:])
		at += size
	}
	return at
}

func (s *source) skip(at int, pattern *regexp.Regexp) int {
	return at + len(pattern.FindString(s.text[at:]))
}

func (s *source) end(node *yaml.Node) int {
	if node.Kind == yaml.AliasNode {
		return s.start(node) + len("*") + len(node.Value)
	}
	at := s.skip(s.start(node), properties)
	switch {
	case node.Kind == yaml.ScalarNode:
		return s.scalarEnd(at, node)
	case !isFlow(node):
		return s.end(node.Content[len(node.Content)-1])
	case len(node.Content) == 0:
		return s.skip(at+1, gap) + 1
	}
	last := s.end(node.Content[len(node.Content)-1])
	// A single pair in a list needs no braces.
	if node.Kind == yaml.MappingNode && s.text[at] != '{' {
		return last
	}
	return min(s.skip(last, gap)+1, len(s.text))
}

func (s *source) scalarEnd(at int, node *yaml.Node) int {
	if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		return s.skip(at, quoted)
	}
	if isBlockText(node) {
		at = s.lineEnd(at)
	}
	// Without quotes there are no escapes, and folding changes only white space.
	for _, word := range strings.FieldsFunc(node.Value, unicode.IsSpace) {
		at += max(strings.Index(s.text[at:], word), 0) + len(word)
	}
	at = min(at, len(s.text))
	if !isBlockText(node) {
		return at
	}
	// Blank lines at its end may be part of the value. Its last line break is left to what follows.
	words := strings.TrimRightFunc(node.Value, unicode.IsSpace)
	blank := strings.Count(strings.TrimSuffix(node.Value[len(words):], "\n"), "\n")
	if words == "" && node.Value != "" {
		blank++
	}
	for range blank {
		at = s.lineEnd(min(s.lineEnd(at)+len(s.newline), len(s.text)))
	}
	return at
}

func isBlockText(node *yaml.Node) bool { return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func (s *source) lineStart(at int) int { return strings.LastIndexAny(s.text[:at], "\r\n") + 1 }

func (s *source) lineEnd(at int) int {
	if length := strings.IndexAny(s.text[at:], "\r\n"); length >= 0 {
		return at + length
	}
	return len(s.text)
}

// indent is the white space that puts a new line's text under what stands at the offset.
func (s *source) indent(at int) string {
	return strings.Repeat(" ", utf8.RuneCountInString(s.text[s.lineStart(at):at]))
}

// dash finds the dash before an item of a block list.
func (s *source) dash(list *yaml.Node, i int) int {
	if i == 0 {
		return s.skip(s.start(list), properties)
	}
	return s.skip(s.end(list.Content[i-1]), gap)
}

// comments lists those in a span that holds just the given values.
func (s *source) comments(from, to int, nodes ...*yaml.Node) []string {
	var found []string
	var walk func(nodes []*yaml.Node)
	walk = func(nodes []*yaml.Node) {
		for _, node := range nodes {
			if walk(node.Content); node.Kind == yaml.ScalarNode {
				found = append(found, comment.FindAllString(s.text[from:max(from, s.start(node))], -1)...)
				from = min(s.end(node), to)
			}
		}
	}
	walk(nodes)
	return append(found, comment.FindAllString(s.text[from:to], -1)...)
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }
