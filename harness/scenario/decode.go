package scenario

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/manifest"
)

// decoder reads one document into the types of the format. It goes on after a problem, so as to
// report them all.
type decoder struct {
	*loader
	errs Errors
	// inExpectations counts those of errs that leave the topology and the actions intact.
	inExpectations int
	// read has the files that the document led to, and the notes about them.
	read manifest.Set
	// namespace is that of the step that is being read, which its charts are rendered for.
	namespace string
}

// located is a type that keeps the lines at which it was written.
type located interface {
	locate(at result.Position, lines map[string]int)
}

func (b *Base) locate(at result.Position, lines map[string]int) { b.Source, b.Lines = at, lines }
func (s *Step) locate(at result.Position, lines map[string]int) { s.Source, s.Lines = at, lines }

// decode reads node into target, and reports whether it could. name is the key above node.
func (d *decoder) decode(node manifest.Node, target reflect.Value, name string, field slot) bool {
	before := len(d.errs)
	t := target.Type()
	sorts := d.format.sorts(t, field)
	switch shapes := d.format.shapes(t, field); {
	case node.IsNull() && !slices.Contains(sorts, node.Describe()):
		d.errs.Addf(node.Position(), "%s has no value", name)
	case !slices.Contains(sorts, node.Describe()):
		d.errs.Addf(node.Position(), "%s must be %s, not %s", name, strings.Join(sorts, " or "), node.Describe())
	case shapes != nil:
		d.decodeShape(node, target, name, shapes)
	case t == nullType, t == objectType, t == valuesType:
	case t == rawType:
		raw, err := toJSON(node)
		d.errs.Add(node.Position(), err)
		target.SetBytes(raw)
	case t.Kind() == reflect.Pointer:
		target.Set(reflect.New(t.Elem()))
		d.decode(node, target.Elem(), name, slot{})
	case t.Kind() == reflect.Struct:
		d.decodeStruct(node, target, name)
	case node.Kind == yaml.MappingNode:
		d.decodeMap(node, target, name)
	case node.Kind == yaml.SequenceNode:
		items := node.Items()
		target.Set(reflect.MakeSlice(t, len(items), len(items)))
		for i, item := range items {
			d.decode(item, target.Index(i), entryOf(name), slot{})
		}
	default:
		d.decodeScalar(node, target, name)
	}
	if t == reflect.TypeFor[Expectation]() {
		d.inExpectations += len(d.errs) - before
	}
	return len(d.errs) == before
}

func entryOf(list string) string {
	switch list {
	case "steps":
		return "a step"
	case "expect":
		return "an expectation"
	}
	return "an entry of " + list
}

func toJSON(node manifest.Node) (json.RawMessage, error) {
	value, err := node.JSON()
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

func (d *decoder) decodeShape(node manifest.Node, target reflect.Value, name string, shapes []shape) {
	var fitting []shape
	for _, s := range shapes {
		if s.lead != "" {
			if _, led := node.Field(s.lead); led {
				fitting = append(fitting, s)
			}
		} else if slices.Contains(d.format.sorts(s.written, slot{}), node.Describe()) {
			fitting = append(fitting, s)
		}
	}
	fitting = closest(fitting, node)
	if len(fitting) == 0 {
		d.explainNoLead(node, shapes)
		return
	}
	if len(fitting) > 1 {
		d.errs.Addf(node.Position(), "%s and %s are two expectations; start each with its own dash", fitting[0].lead, fitting[1].lead)
		return
	}
	written := reflect.New(fitting[0].written).Elem()
	others := len(d.errs) - d.inExpectations
	// A step outlives its broken expectations, so that the rest of the scenario can be checked.
	if d.decode(node, written, name, slot{}); len(d.errs)-d.inExpectations > others {
		return
	}
	value, err := fitting[0].convert(d, node, written.Interface())
	if err != nil {
		d.errs.Add(node.Position(), err)
		return
	}
	target.Set(reflect.ValueOf(value))
}

// closest prefers a shape that the node names, by its lead or one of its words, to one that takes anything.
func closest(fitting []shape, node manifest.Node) []shape {
	named := slices.DeleteFunc(slices.Clone(fitting), func(s shape) bool { return s.lead == "" && !slices.Contains(s.words, node.Value) })
	if len(named) > 0 {
		return named
	}
	return fitting[:min(1, len(fitting))]
}

// explainNoLead blames the key that no kind of expectation has, if there is one.
func (d *decoder) explainNoLead(node manifest.Node, shapes []shape) {
	var leads, known []string
	for _, s := range shapes {
		leads, known = append(leads, s.lead), append(known, keyNames(s.written)...)
	}
	for _, field := range node.Fields() {
		if !slices.Contains(known, field.Key.Value) {
			d.errs.Add(field.Key.Position(), choice{"expectation", leads}.check(field.Key.Value))
			return
		}
	}
	d.errs.Addf(node.Position(), "an expectation needs one of these keys: %s", strings.Join(leads, ", "))
}

func (d *decoder) decodeStruct(node manifest.Node, target reflect.Value, name string) {
	keys := keysOf(target.Type())
	lines := map[string]int{}
	misspelt := false
	if target.Type() == reflect.TypeFor[stepFields]() {
		d.namespace = ""
		if field, ok := node.Field("namespace"); ok {
			d.namespace = field.Value.Value
		}
	}
	for _, field := range node.Fields() {
		i := slices.IndexFunc(keys, func(k key) bool { return k.name == field.Key.Value })
		if i < 0 {
			misspelt = true
			d.errs.Addf(field.Key.Position(), "unknown key %q in %s%s", field.Key.Value, name, suggest(field.Key.Value, keyNames(target.Type())))
			continue
		}
		k := keys[i]
		lines[k.name] = field.Key.Line
		value := target.FieldByIndex(k.field.Index)
		// An empty text would read as a field that was left out.
		if d.decode(field.Value, value, k.name, slot{target.Type(), k.name}) && value.Kind() == reflect.String && value.IsZero() && k.name != "description" {
			d.errs.Addf(field.Key.Position(), "%s is empty", k.name)
		}
	}
	for _, k := range keys {
		// An unknown key is most likely the missing one, and has had its message.
		if _, written := lines[k.name]; k.required && !written && !misspelt {
			d.errs.Addf(node.Position(), "%s needs the key %q", name, k.name)
		}
	}
	if place, ok := target.Addr().Interface().(located); ok {
		place.locate(node.Position(), lines)
	}
}

func (d *decoder) decodeMap(node manifest.Node, target reflect.Value, name string) {
	t, fields := target.Type(), node.Fields()
	if isPairs(t) {
		target.Set(reflect.MakeSlice(t, len(fields), len(fields)))
		for i, field := range fields {
			d.decode(field.Key, target.Index(i).Field(0), "a key of "+name, slot{})
			d.decode(field.Value, target.Index(i).Field(1), name+" "+field.Key.Value, slot{})
		}
		return
	}
	target.Set(reflect.MakeMapWithSize(t, len(fields)))
	for _, field := range fields {
		value := reflect.New(t.Elem()).Elem()
		if field.Value.IsNull() && value.Kind() == reflect.String {
			d.errs.Addf(field.Key.Position(), `%s %s has no value; write "" for an empty one`, name, field.Key.Value)
		} else if d.decode(field.Value, value, name+" "+field.Key.Value, slot{}) {
			target.SetMapIndex(reflect.ValueOf(field.Key.Value), value)
		}
	}
}

// decodeScalar keeps the text of a string, so that 1.30 is not 1.3 and no is not false.
func (d *decoder) decodeScalar(node manifest.Node, target reflect.Value, name string) {
	switch target.Kind() {
	case reflect.Bool:
		value, _ := node.JSON()
		flag, ok := value.(bool)
		if !ok {
			d.errs.Addf(node.Position(), "%s must be true or false, with no quotes", name)
		}
		target.SetBool(flag)
	case reflect.Int:
		number, err := strconv.ParseInt(strings.ReplaceAll(node.Value, "_", ""), 10, 32)
		if err != nil || number < 0 {
			d.errs.Addf(node.Position(), "%s must be a whole number from 0 to 2147483647, not %q", name, node.Value)
		} else if len(node.Value) > 1 && node.Value[0] == '0' {
			d.errs.Addf(node.Position(), "%s starts with 0, which makes it octal to some tools; write %d", name, number)
		}
		target.SetInt(number)
	default:
		target.SetString(node.Value)
	}
}
