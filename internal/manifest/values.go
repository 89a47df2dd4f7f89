package manifest

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"
)

// Values are a chart's values, as JSON has them.
type Values map[string]any

// With lays other values over these, as a later -f does.
func (v Values) With(later Values) Values { return loader.MergeMaps(v, later) }

// MergeValues reads the arguments of helm's -f and --set. It returns all of the values, and the part
// of them that the assignments gave.
func MergeValues(files, assignments []string) (all, assigned Values, err error) {
	for _, file := range files {
		values, err := ReadValues(file)
		if err != nil {
			return nil, nil, err
		}
		all = all.With(values)
	}
	fromFiles := all
	for _, assignment := range assignments {
		all, err = all.set(assignment)
		if err != nil {
			return nil, nil, fmt.Errorf("--set: %w", err)
		}
	}
	return all, all.beyond(fromFiles), nil
}

// ReadValues reads a values file as Helm does. Helm lets a repeated key pass, and so does this.
func ReadValues(path string) (Values, error) {
	data, err := readBytes(path)
	if err != nil {
		return nil, err
	}
	text, err := decodeText(path, data)
	if err != nil {
		return nil, err
	}
	values, err := loader.LoadValues(strings.NewReader(string(text) + "\n"))
	if err == nil {
		return values, nil
	}
	// Helm's message may quote a value.
	_, err = Parse(path, data)
	if err != nil {
		return nil, err
	}
	return nil, errorAt(path, 1, "values must be a map")
}

// Values reads a map of values that is written in place. A whole number stays one, as it does with --set.
func (n Node) Values() (Values, error) {
	content, err := n.JSON()
	values, _ := content.(map[string]any)
	return values, err
}

// set returns a copy with the assignments of one --set flag, such as a.b=1,c[0]=x.
func (v Values) set(assignments string) (Values, error) {
	values := cloneValue(map[string]any(v)).(map[string]any)
	if strvals.ParseInto(assignments, values) != nil {
		// Helm's message may quote a value.
		key, _, assigns := strings.Cut(assignments, "=")
		if !assigns {
			return nil, errors.New("write key=value")
		}
		return nil, fmt.Errorf(`cannot set %s; write key=value, with \, for a comma in a value`, key)
	}
	return values, nil
}

// beyond returns the part of the values that differs from earlier ones.
func (v Values) beyond(earlier Values) Values {
	rest := Values{}
	for key, value := range v {
		was, had := earlier[key]
		inner, isMap := value.(map[string]any)
		innerWas, wasMap := was.(map[string]any)
		switch {
		case had && reflect.DeepEqual(value, was):
		case isMap && wasMap:
			rest[key] = map[string]any(Values(inner).beyond(innerWas))
		default:
			rest[key] = value
		}
	}
	return rest
}

func cloneValue(value any) any {
	switch value := value.(type) {
	case map[string]any:
		clone := make(map[string]any, len(value))
		for key, inner := range value {
			clone[key] = cloneValue(inner)
		}
		return clone
	case []any:
		clone := make([]any, len(value))
		for i, inner := range value {
			clone[i] = cloneValue(inner)
		}
		return clone
	}
	return value
}
