package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// isJSON reports whether text is a stream of JSON values that starts with an object. The YAML
// parser cannot take its place: it refuses several values in a row, and escapes such as \ud83d.
func isJSON(text []byte) bool {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// jsonReader turns valid JSON into the nodes that the YAML parser would give.
type jsonReader struct {
	decoder      *json.Decoder
	text         []byte
	offset, line int
}

func jsonDocuments(text []byte) func() (*yaml.Node, error) {
	reader := jsonReader{decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	reader.decoder.UseNumber()
	return reader.next
}

func (r *jsonReader) next() (*yaml.Node, error) {
	token, err := r.decoder.Token()
	if err != nil {
		return nil, err
	}
	end := int(r.decoder.InputOffset())
	r.line += bytes.Count(r.text[r.offset:end], []byte("\n"))
	r.offset = end

	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch token := token.(type) {
	case json.Delim:
		node.Kind, node.Style = yaml.SequenceNode, yaml.FlowStyle
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for r.decoder.More() {
			child, err := r.next()
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = r.decoder.Token()
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(token)
	}
	node.Tag = node.ShortTag()
	return node, err
}
