package judge

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// held words what an expectation asks for, key by key. The first key is its subject, and is left out.
func held(expectation scenario.Expectation, subject result.ObjectID) []string {
	keys := keysText(reflect.ValueOf(expectation).Elem())
	keys = keys[min(1, len(keys)):]
	object, _ := expectation.(*scenario.ExpectObject)
	if object != nil && object.Matches != nil && subject.Group == "" && subject.Kind == "Secret" {
		return []string{"matches: (hidden)"}
	}
	if _, pods := expectation.(*scenario.ExpectPods); pods && len(keys) == 0 {
		return []string{"running: at least 1", "pending: 0"}
	}
	return keys
}

func keysText(fields reflect.Value) []string {
	var texts []string
	for field, value := range fields.Fields() {
		key, option, _ := strings.Cut(field.Tag.Get("key"), ",")
		if key != "" && (option == "required" || !value.IsZero()) {
			texts = append(texts, key+": "+fieldText(value))
		}
	}
	return texts
}

func fieldText(value reflect.Value) string {
	switch v := value.Interface().(type) {
	case *regexp.Regexp:
		return "/" + v.String() + "/"
	case json.RawMessage:
		return string(v)
	case scenario.Ref:
		return v.String()
	case scenario.Count:
		return countText(v)
	case map[string]scenario.Count:
		return "{" + countsText(v) + "}"
	case scenario.NodeSet:
		return nodeSetText(v)
	case scenario.PodSet:
		return podSetText(v)
	case scenario.Because:
		if v.Nodes == nil {
			return string(v.Cause)
		}
		return string(v.Cause) + " on " + nodeSetText(*v.Nodes)
	}
	switch value.Kind() {
	case reflect.Pointer:
		return fieldText(value.Elem())
	case reflect.Struct:
		return "{" + strings.Join(keysText(value), ", ") + "}"
	case reflect.Slice:
		var items []string
		for _, item := range value.Seq2() {
			items = append(items, fieldText(item))
		}
		return "[" + joinAtMost(items, ", ", maxNames) + "]"
	default:
		return fmt.Sprint(value)
	}
}
