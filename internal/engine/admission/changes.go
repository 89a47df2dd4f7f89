package admission

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall/landfall/harness/result"
)

// upkeep are the fields that Karmada and the controllers keep on an object, whatever any policy says.
var upkeep = regexp.MustCompile(`^metadata\.(?:(?:labels|annotations)\.(?:\S*karmada\.io/|deployment\.kubernetes\.io/revision$|` +
	`deprecated\.daemonset\.template\.generation$)|finalizers|ownerReferences)`)

// Changes compares two stored forms of an object. Both have their defaults, so every difference counts.
func Changes(kind string, beforeJSON, afterJSON []byte) []result.Mutation {
	var before, after any
	if json.Unmarshal(beforeJSON, &before) != nil || json.Unmarshal(afterJSON, &after) != nil {
		return nil
	}
	c := comparison{kind: kind}
	c.exact("", before, after)
	return c.found
}

func (c *comparison) exact(path string, before, after any) {
	if reflect.DeepEqual(before, after) || unrelated.MatchString(c.kind+" "+path) || upkeep.MatchString(path) {
		return
	}
	old, wasTree := children(before)
	now, isTree := children(after)
	leaf := before != nil && !wasTree || after != nil && !isTree
	// An element that comes or goes is one change, and not one for each of its fields.
	if leaf || strings.HasSuffix(path, "]") && wasTree != isTree {
		// Karmada leaves out of a copy what the member's API server will fill in.
		if after != nil || !c.isRoutine(path, before) {
			c.note(path, before, after)
		}
		return
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		below := path + key
		if path == "" {
			below = key[1:]
		}
		c.exact(below, old[key], now[key])
	}
}

// children has the fields of an object, or the elements of a list in which each has a name of its
// own, under what they add to a path. Any other list is one value.
func children(value any) (map[string]any, bool) {
	found := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			found["."+key] = child
		}
		return found, true
	case []any:
		for _, element := range value {
			if named, _ := element.(map[string]any); named["name"] != nil {
				found[fmt.Sprintf("[%v]", named["name"])] = element
			}
		}
		return found, len(found) == len(value)
	}
	return nil, false
}
