// Package manifest reads YAML and JSON files, kustomizations and Helm charts into documents and objects
// that know their file and line. Values mean what they mean to kubectl, and no error quotes one.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of one file.
const (
	// MaxFileSize is in bytes.
	MaxFileSize = 64 << 20
	// MaxDepth bounds the nesting of lists and maps, with aliases expanded.
	MaxDepth = 200
	// MaxAliasExpansion bounds the values that aliases add. Each 64 bytes of text count as one more.
	MaxAliasExpansion = 1_000_000
)

// ReadFile parses a file as [Parse] does. A file that cannot be read gives an [os.PathError].
func ReadFile(path string) ([]Node, error) {
	data, err := readBytes(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

func readBytes(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > MaxFileSize {
		return nil, tooLarge(path)
	}
	// A pipe has no size to check beforehand.
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if len(data) > MaxFileSize {
		return nil, tooLarge(path)
	}
	return data, err
}

func tooLarge(file string) Errors {
	return errorAt(file, 1, "the file is larger than the limit of %d MiB", MaxFileSize>>20)
}

// Parse returns the root of each document that is not empty, with comments and aliases as written.
// The documents are within the limits and repeat no key. Any error is of type [Errors].
func Parse(file string, data []byte) ([]Node, error) {
	var roots []Node
	err := parseEach(file, data, func(root Node) { roots = append(roots, root) })
	if err != nil {
		return nil, err
	}
	return roots, nil
}

// parseEach hands over one document at a time, so that a large file's trees need not all be held.
func parseEach(file string, data []byte, visit func(Node)) error {
	if len(data) > MaxFileSize {
		return tooLarge(file)
	}
	text, err := decodeText(file, data)
	if err != nil {
		return err
	}
	next := yamlDocuments(text)
	if isJSON(text) {
		next = jsonDocuments(text)
	}
	check := checker{file: file, anchors: map[*yaml.Node]extent{}}
	for !check.stopped {
		root, err := next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return append(check.errs, syntaxError(file, text, err)...).Err()
		}
		before := len(check.errs)
		check.walk(root, 0)
		if node := (Node{Node: root, File: file}); len(check.errs) == before && !node.IsNull() {
			visit(node.Resolve())
		}
	}
	return check.errs.Err()
}

func decodeText(file string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, errorAt(file, 1, "%v", err)
	}
	return text, nil
}

func yamlDocuments(text []byte) func() (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	return func() (*yaml.Node, error) {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return nil, err
		}
		return document.Content[0], nil
	}
}

var (
	placedError   = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	// The library counts lines from 0 in these errors of its parser, and from 1 in its scanner's.
	parserError = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)|^found undefined tag`)
)

var traps = []struct {
	pattern *regexp.Regexp
	what    string
}{
	{regexp.MustCompile(`(?m)(:|^[ -]*)\x{a0}`), "a non-breaking space"},
	{regexp.MustCompile(`(?m)^[ \t]*//`), "a // comment, which neither YAML nor JSON has"},
	{regexp.MustCompile("(?m)^```"), "a Markdown fence"},
}

func syntaxError(file string, text []byte, err error) Errors {
	line, message := 0, err.Error()
	if match := placedError.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = match[2]
	}
	lineAt := func(offset int) int { return 1 + bytes.Count(text[:max(offset, 0)], []byte("\n")) }
	anchor := unknownAnchor.FindStringSubmatch(message)
	switch {
	case anchor != nil:
		// The anchor's name is left out: it may be a password that starts with a star.
		line = lineAt(bytes.Index(text, []byte("*"+anchor[1])))
		message = "an alias names no anchor; quote a value that starts with *"
	case strings.Contains(message, "exceeded max depth"):
		return tooDeep(file, max(line, 1))
	case strings.Contains(message, "UTF-8") || strings.Contains(message, "Unicode character") && line == 0:
		line = lineAt(bytes.IndexRune(text, utf8.RuneError))
		message = "the text is not UTF-8; save the file as UTF-8"
	case strings.Contains(message, "control characters"):
		line = lineAt(bytes.IndexFunc(text, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\r\n", r) }))
		message += "; save the file as UTF-8 text"
	case strings.Contains(message, "cannot start any token"):
		message += "; indent with spaces, not tabs, and quote a value that starts with @, % or `"
	case parserError.MatchString(message):
		line++
	}
	// These mislead the parser, which then stumbles on their line or on one soon after.
	for _, trap := range traps {
		if found := trap.pattern.FindIndex(text); found != nil && lineAt(found[0]) <= line {
			message += fmt.Sprintf("; line %d has %s", lineAt(found[0]), trap.what)
		}
	}
	return errorAt(file, max(line, 1), "not valid YAML: %s", message)
}
