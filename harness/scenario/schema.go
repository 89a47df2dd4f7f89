package scenario

import (
	"encoding/json"
	"reflect"
)

// jsonSchema is the part of JSON Schema draft 7, the draft that editors know best, that the format needs.
type jsonSchema struct {
	Dialect     string                 `json:"$schema,omitempty"`
	Title       string                 `json:"title,omitempty"`
	Description string                 `json:"description,omitempty"`
	Ref         string                 `json:"$ref,omitempty"`
	Type        []string               `json:"type,omitempty"`
	Enum        []string               `json:"enum,omitempty"`
	Minimum     *int                   `json:"minimum,omitempty"`
	AnyOf       []*jsonSchema          `json:"anyOf,omitempty"`
	Items       *jsonSchema            `json:"items,omitempty"`
	Required    []string               `json:"required,omitempty"`
	Properties  map[string]*jsonSchema `json:"properties,omitempty"`
	Names       *jsonSchema            `json:"propertyNames,omitempty"`
	// Additional is false or a schema.
	Additional  any                    `json:"additionalProperties,omitempty"`
	Definitions map[string]*jsonSchema `json:"definitions,omitempty"`
}

// Schema returns the JSON Schema of scenario and topology files, made from the types that read
// them. It describes their form; [Load] checks more.
func Schema() []byte {
	w := schemaWriter{format: fileFormat(), definitions: map[string]*jsonSchema{}}
	root := jsonSchema{
		Dialect:     "http://json-schema.org/draft-07/schema#",
		Title:       "Landfall scenario or topology",
		AnyOf:       []*jsonSchema{w.of(reflect.TypeFor[scenarioFile](), slot{}), w.of(reflect.TypeFor[topologyFile](), slot{})},
		Definitions: w.definitions,
	}
	data, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(err) // It holds only text, lists and maps.
	}
	return append(data, '\n')
}

type schemaWriter struct {
	format      format
	definitions map[string]*jsonSchema
}

func (w schemaWriter) of(t reflect.Type, field slot) *jsonSchema {
	typed := func(names ...string) *jsonSchema { return &jsonSchema{Type: names} }
	switch shapes := w.format.shapes(t, field); {
	case shapes != nil:
		return w.ofShapes(shapes)
	case t == nullType:
		return typed("null")
	case t == rawType, t == valuesType:
		return typed("object")
	case t == objectType:
		return &jsonSchema{Type: []string{"object"}, Required: []string{"apiVersion", "kind"}}
	case isPairs(t):
		return &jsonSchema{Type: []string{"object"}, Names: w.of(t.Elem().Field(0).Type, slot{}), Additional: w.of(t.Elem().Field(1).Type, slot{})}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return w.of(t.Elem(), slot{})
	case reflect.Struct:
		return w.ofStruct(t)
	case reflect.Map:
		return &jsonSchema{Type: []string{"object"}, Additional: w.of(t.Elem(), slot{})}
	case reflect.Slice:
		return &jsonSchema{Type: []string{"array"}, Items: w.of(t.Elem(), slot{})}
	case reflect.Bool:
		return typed("boolean")
	case reflect.Int:
		return &jsonSchema{Type: []string{"integer"}, Minimum: new(int)}
	default:
		// Text may be written without quotes even if it looks like something else.
		return typed("string", "number", "boolean")
	}
}

func (w schemaWriter) ofShapes(shapes []shape) *jsonSchema {
	var ways []*jsonSchema
	for _, s := range shapes {
		if s.words != nil {
			ways = append(ways, &jsonSchema{Enum: s.words})
		} else {
			ways = append(ways, w.of(s.written, slot{}))
		}
	}
	if len(ways) == 1 {
		return ways[0]
	}
	return &jsonSchema{AnyOf: ways}
}

func (w schemaWriter) ofStruct(t reflect.Type) *jsonSchema {
	if w.definitions[t.Name()] == nil {
		object := &jsonSchema{Type: []string{"object"}, Properties: map[string]*jsonSchema{}, Additional: false}
		w.definitions[t.Name()] = object
		for _, k := range keysOf(t) {
			property := w.of(k.field.Type, slot{t, k.name})
			property.Description = k.doc
			object.Properties[k.name] = property
			if k.required {
				object.Required = append(object.Required, k.name)
			}
		}
	}
	return &jsonSchema{Ref: "#/definitions/" + t.Name()}
}
