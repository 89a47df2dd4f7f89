package manifest

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// extent is how large a value is once its aliases are expanded.
type extent struct{ size, depth int }

// checker refuses what would make a file ambiguous or costly, without expanding any alias.
type checker struct {
	file     string
	anchors  map[*yaml.Node]extent
	expanded int
	errs     Errors
	// stopped is set once a limit is passed, after which no alias may be followed.
	stopped bool
}

func (c *checker) fail(node *yaml.Node, format string, args ...any) {
	c.errs = append(c.errs, errorAt(c.file, node.Line, format, args...)...)
}

func (c *checker) stop(errs Errors) extent {
	c.errs, c.stopped = append(c.errs, errs...), true
	return extent{}
}

func tooDeep(file string, line int) Errors {
	return errorAt(file, line, "nested deeper than the limit of %d levels", MaxDepth)
}

func (c *checker) walk(node *yaml.Node, depth int) extent {
	if node.Kind == yaml.AliasNode {
		return c.alias(node, depth)
	}
	if depth > MaxDepth {
		return c.stop(tooDeep(c.file, node.Line))
	}
	total := extent{size: 1 + len(node.Value)/64}
	for _, child := range node.Content {
		inner := c.walk(child, depth+1)
		if c.stopped {
			return extent{}
		}
		total.size += inner.size
		total.depth = max(total.depth, inner.depth+1)
	}
	if node.Kind == yaml.MappingNode {
		c.keys(node)
	}
	if node.Anchor != "" {
		c.anchors[node] = total
	}
	return total
}

func (c *checker) alias(node *yaml.Node, depth int) extent {
	target, complete := c.anchors[node.Alias]
	c.expanded += target.size
	switch {
	case !complete:
		return c.stop(errorAt(c.file, node.Line, "an alias is inside the value that it names"))
	case c.expanded > MaxAliasExpansion:
		return c.stop(errorAt(c.file, node.Line, "aliases expand to more than the limit of %d values", MaxAliasExpansion))
	case depth+target.depth > MaxDepth:
		return c.stop(tooDeep(c.file, node.Line))
	}
	return target
}

func (c *checker) keys(mapping *yaml.Node) {
	lines := make(map[string]int, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		written := mapping.Content[i]
		key := Node{Node: written}.Resolve()
		if key.Kind != yaml.ScalarNode {
			c.fail(written, "a key must be text, not %s; render a template first, and quote a value that starts with {{", key.Describe())
			continue
		}
		// Indentation pasted from a web page would silently move the key to another map.
		if key.Style == 0 && strings.HasPrefix(key.Value, "\u00a0") {
			c.fail(written, "the line is indented with non-breaking spaces; use plain ones")
		}
		if isMerge(written) {
			c.merge(Node{Node: mapping.Content[i+1]}, lines)
		}
		if first, repeated := lines[key.Value]; repeated {
			c.fail(written, "key %q is repeated, on lines %d and %d", key.Value, first, written.Line)
			continue
		}
		lines[key.Value] = written.Line
	}
}

// merge checks the value of a << key against the keys that were written before it.
func (c *checker) merge(value Node, earlier map[string]int) {
	for _, source := range value.mergeSources() {
		if source.Kind != yaml.MappingNode {
			c.fail(value.Node, "<< takes a map or a list of maps, not %s", source.Describe())
			continue
		}
		if len(earlier) == 0 {
			continue
		}
		for _, field := range source.Fields() {
			// YAML lets the written key win; kubectl lets the later one win.
			if line, ok := earlier[field.Key.Value]; ok {
				c.fail(value.Node, "key %q on line %d is set again by this <<, and tools disagree on which wins; put << first", field.Key.Value, line)
			}
		}
	}
}
