package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall/landfall/clusters"
)

var kindSpelling = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9.-]*$`)

// ParseRef reads kind/name or namespace/kind/name.
func ParseRef(text string) (Ref, error) {
	parts := strings.Split(text, "/")
	if len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") {
		return Ref{}, fmt.Errorf("%q is not a reference; write kind/name or namespace/kind/name", text)
	}
	ref := Ref{Kind: parts[len(parts)-2], Name: parts[len(parts)-1]}
	if len(parts) == 3 {
		ref.Namespace = parts[0]
	}
	if strings.ContainsFunc(ref.Name, unicode.IsSpace) {
		return Ref{}, fmt.Errorf("%q is not one reference: its name has a space", text)
	}
	return ref, ref.check()
}

func (r Ref) check() error {
	if !kindSpelling.MatchString(r.Kind) || r.Name == "" {
		return fmt.Errorf("%q is not a reference; write kind/name or namespace/kind/name", r)
	}
	if err := checkNamespace(r.Namespace); err != nil {
		return fmt.Errorf("%q is not namespace/kind/name: %w", r, err)
	}
	return nil
}

func checkNamespace(name string) error {
	if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%q cannot be a namespace, which has at most 63 lower-case letters, digits and hyphens", name)
	}
	return nil
}

// is reports whether the reference's kind is one of kubectl's spellings of a kind of the group:
// one of its lower-case names, alone or before the group, with or without a version.
func (r Ref) is(group string, names ...string) bool {
	name, rest, _ := strings.Cut(strings.ToLower(r.Kind), ".")
	_, afterVersion, _ := strings.Cut(rest, ".")
	versionOnly := group == "" && rest == "v1"
	return slices.Contains(names, name) && (versionOnly || strings.HasPrefix(group, rest) || afterVersion == group && strings.Contains(rest, "."))
}

func (r Ref) isNode() bool { return r.is("", "node", "nodes", "no") }

func (r Ref) isMember() bool { return r.is(memberGroup, "cluster", "clusters") }

// ParseNodeRef reads node/NAME, or a bare name.
func ParseNodeRef(text string) (Ref, error) {
	if !strings.Contains(text, "/") {
		text = "node/" + text
	}
	return ParseRef(text)
}

// ParseNodeSet reads a label selector, such as "disk=ssd,zone in (a,b)". A list of names needs no
// parsing: it is NodeSet{Names: names}.
func ParseNodeSet(selector string) (NodeSet, error) {
	parsed, err := parseSelector(selector)
	return NodeSet{Selector: parsed}, err
}

var errEmptySelector = errors.New("the selector is empty, so it selects everything")

func parseSelector(text string) (labels.Selector, error) {
	selector, err := labels.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a label selector: %w", text, err)
	}
	if selector.Empty() {
		return nil, errEmptySelector
	}
	return selector, nil
}

// ParseLabelChanges reads kubectl label's arguments: key=value to set, key- to remove.
func ParseLabelChanges(ref Ref, specs changes) (LabelTarget, error) {
	target := LabelTarget{Ref: ref}
	for _, spec := range specs {
		key, value, sets := strings.Cut(spec, "=")
		if !sets {
			removed, ok := strings.CutSuffix(spec, "-")
			if !ok {
				return target, fmt.Errorf("%q is not a label change; write key=value, or key- to remove", spec)
			}
			target.Remove = append(target.Remove, removed)
			continue
		}
		if _, repeated := target.Set[key]; repeated {
			return target, fmt.Errorf("label %q is set twice", key)
		}
		if target.Set == nil {
			target.Set = map[string]string{}
		}
		target.Set[key] = value
	}
	return target, nil
}

// ParseTaintChanges reads kubectl taint's arguments, of which those that end in - remove.
func ParseTaintChanges(ref Ref, specs changes) (TaintTarget, error) {
	target := TaintTarget{Ref: ref}
	var added []string
	for _, spec := range specs {
		removed, ok := strings.CutSuffix(spec, "-")
		if !ok {
			added = append(added, spec)
			continue
		}
		taint, err := clusters.ParseTaint(removed)
		if err != nil {
			return target, fmt.Errorf("taint %q: write key- or key:Effect- to remove one: %w", spec, err)
		}
		taint.Value = ""
		target.Remove = append(target.Remove, taint)
	}
	var err error
	target.Add, err = clusters.ParseTaints(added)
	return target, err
}

func checkLabel(key, value string) error {
	if problems := content.IsLabelKey(key); len(problems) > 0 {
		return fmt.Errorf("bad label key %q: %s", key, problems[0])
	}
	if problems := content.IsLabelValue(value); len(problems) > 0 {
		return fmt.Errorf("bad value of label %q: %s", key, problems[0])
	}
	return nil
}

func patchTarget(ref Ref, patch json.RawMessage) (PatchTarget, error) {
	return PatchTarget{Ref: ref, Patch: patch}, nil
}
