package admission

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/engine/api"
)

// fields is a tree of managed fields. The API server records them after defaulting and before
// admission, so admission added what is stored and not in the tree. An empty node is a value that
// is owned as a whole, and a nil one is not owned.
type fields map[string]fields

func (f fields) merge(other fields) {
	for key, child := range other {
		if f[key] == nil {
			f[key] = fields{}
		}
		f[key].merge(child)
	}
}

// mutations compares what was stored with what was sent. JSON of any kind forces the use of any.
func mutations(id result.ObjectID, reply api.Reply) []result.Mutation {
	if reply.Operation == api.Delete {
		return nil
	}
	found := compare(id.Kind, reply.Sent, reply.Stored)
	if len(found) == 0 || reply.Before == nil {
		return found
	}
	// What admission added to an earlier request is still there, and still has no owner.
	earlier := compare(id.Kind, reply.Sent, reply.Before)
	return slices.DeleteFunc(found, func(m result.Mutation) bool {
		return m.Before == nil && slices.ContainsFunc(earlier, func(old result.Mutation) bool { return reflect.DeepEqual(m, old) })
	})
}

func compare(kind string, sentJSON, storedJSON []byte) []result.Mutation {
	var sent, stored map[string]any
	var header struct {
		Kind     string
		Metadata struct {
			ManagedFields []struct{ FieldsV1 fields }
		}
	}
	if json.Unmarshal(storedJSON, &stored) != nil || json.Unmarshal(storedJSON, &header) != nil || header.Kind != kind {
		return nil
	}
	c := comparison{kind: kind, patch: json.Unmarshal(sentJSON, &sent) != nil}
	owned := fields{".": {}}
	for _, manager := range header.Metadata.ManagedFields {
		owned.merge(manager.FieldsV1)
	}
	c.object("", sent, stored, owned)
	return c.found
}

type comparison struct {
	kind string
	// patch is set if the whole object that admission was given is not known.
	patch bool
	found []result.Mutation
}

// unrelated are the fields that the API server sets or converts apart from admission.
var unrelated = regexp.MustCompile(`^(?:\w+ (?:apiVersion|kind|status|metadata\.(?:name|namespace|uid|resourceVersion|generation|` +
	`creationTimestamp|deletionTimestamp|deletionGracePeriodSeconds|managedFields|selfLink))|Secret stringData)$`)

// routine are the additions, as kind, path and value, that every object of a kind gets.
var routine = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`Pod spec\.(?:volumes|\w+\[[^]]*]\.volumeMounts)\[[^]]*] .*"name":"kube-api-access-`,
	`Pod spec\.tolerations\[\d+] {"effect":"NoExecute","key":"node\.kubernetes\.io/(?:not-ready|unreachable)","operator":"Exists","tolerationSeconds":300}`,
	`Pod spec\.(?:priority |preemptionPolicy |serviceAccount |serviceAccountName "default")`,
	`Service spec\.(?:clusterIP|ipFamil|healthCheckNodePort|ports\[[^]]*]\.nodePort)`,
	`Job \S*\.(?:batch\.kubernetes\.io/)?(?:controller-uid|job-name) `,
	`DaemonSet metadata\.annotations\.deprecated\.daemonset\.template\.generation `,
	`Namespace (?:spec\.finalizers|metadata\.labels\.kubernetes\.io/metadata\.name )`,
	`Node spec\.taints\[\d+] .*"node\.kubernetes\.io/not-ready"`,
	`CertificateSigningRequest spec\.(?:username|groups|uid|extra)`,
	`\w+ metadata\.finalizers\[[^]]*] "(?:kubernetes\.io/\w+-protection|karmada\.io/)`,
	`\w+ metadata\.labels\.\S*karmada\.io/permanent-id `,
}, "|") + `)`)

func (c *comparison) isRoutine(path string, value any) bool {
	return routine.MatchString(c.kind + " " + path + " " + string(encode(value)))
}

func encode(value any) json.RawMessage {
	if value == nil {
		return nil
	}
	encoded, _ := json.Marshal(value) // it came from JSON
	return encoded
}

func (c *comparison) note(path string, before, after any) {
	if before != nil || !c.isRoutine(path, after) {
		c.found = append(c.found, result.Mutation{Path: path, Before: encode(before), After: encode(after)})
	}
}

func (c *comparison) value(path string, sent, stored any, owned fields) {
	if sent == "" {
		sent = nil
	}
	sentObject, _ := sent.(map[string]any)
	sentList, _ := sent.([]any)
	whole := owned != nil && len(owned) == 0
	if c.patch && whole || unrelated.MatchString(c.kind+" "+path) {
		return
	}
	switch stored := stored.(type) {
	case nil:
		if !empty(sent) {
			c.note(path, sent, nil)
		}
	case map[string]any:
		c.object(path+".", sentObject, stored, owned)
	case []any:
		if whole {
			c.wholeList(path, sentList, stored)
		} else {
			c.keyedList(path, sentList, stored, owned)
		}
	default:
		if sent == nil && owned == nil && stored != "" || sent != nil && !same(sent, stored) {
			c.note(path, sent, stored)
		}
	}
}

// labelsInWhole are the objects that are owned as a whole and get no defaults. In any other that
// was sent, nothing tells a field that admission added from a default.
var labelsInWhole = regexp.MustCompile(`Selector\.$`)

func (c *comparison) object(prefix string, sent, stored map[string]any, owned fields) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(sent)), maps.Keys(stored))
	slices.Sort(keys)
	// An empty node also stands for an object with nothing in it, and then all that it holds was added.
	whole := owned != nil && len(owned) == 0 && (len(sent) > 0 || prefix == "spec.selector.")
	for _, key := range slices.Compact(keys) {
		if sent[key] == nil && whole && !labelsInWhole.MatchString(prefix) {
			continue
		}
		c.value(prefix+key, sent[key], stored[key], owned["f:"+key])
	}
}

// keyedList pairs elements by the keys in their managed fields.
func (c *comparison) keyedList(path string, sent, stored []any, owned fields) {
	if owned == nil && len(sent) > 0 {
		c.wholeList(path, sent, stored)
		return
	}
	sent = slices.Clone(sent)
	for i, element := range stored {
		at := fmt.Sprintf("%s[%d]", path, i)
		if named, ok := element.(map[string]any); ok && named["name"] != nil {
			at = fmt.Sprintf("%s[%v]", path, named["name"])
		}
		key, node := owned.element(element)
		if node == nil {
			c.note(at, nil, element)
			continue
		}
		var was any
		if j := slices.IndexFunc(sent, func(candidate any) bool { return hasKey(candidate, key) }); j >= 0 {
			was = sent[j]
			sent = slices.Delete(sent, j, j+1)
		}
		c.value(at, was, element, node)
	}
	for _, gone := range sent {
		c.note(path+"[]", gone, nil)
	}
}

// element finds the node of a list's element, and its key: some of its fields, or its value.
func (f fields) element(element any) (key any, node fields) {
	for name, node := range f {
		var key any
		if len(name) > 2 && json.Unmarshal([]byte(name[2:]), &key) == nil && hasKey(element, key) {
			return key, node
		}
	}
	return nil, nil
}

// hasKey lets an element lack a port's protocol, which is the one key with a default.
func hasKey(element, key any) bool {
	object, isObject := element.(map[string]any)
	parts, hasParts := key.(map[string]any)
	if !isObject || !hasParts {
		return reflect.DeepEqual(element, key)
	}
	for name, want := range parts {
		if !reflect.DeepEqual(object[name], want) && (object[name] != nil || want != "TCP") {
			return false
		}
	}
	return true
}

// wholeList compares a list whose elements have no owners. Nothing tells a field that admission
// added to an element from a default, so only what was changed or removed, or a new length, counts.
func (c *comparison) wholeList(path string, sent, stored []any) {
	if len(sent) == 0 {
		return
	}
	var kept []any
	for i, element := range stored {
		if slices.ContainsFunc(sent, func(s any) bool { return within(s, element) }) || !c.isRoutine(fmt.Sprintf("%s[%d]", path, i), element) {
			kept = append(kept, element)
		}
	}
	if !within(sent, kept) {
		c.note(path, sent, kept)
	}
}

// within reports whether all that was sent is stored.
func within(sent, stored any) bool {
	switch sent := sent.(type) {
	case map[string]any:
		object, _ := stored.(map[string]any)
		for key, value := range sent {
			if !within(value, object[key]) {
				return false
			}
		}
		return true
	case []any:
		list, _ := stored.([]any)
		return slices.EqualFunc(sent, list, within)
	}
	return sent == nil || sent == "" || stored == nil && empty(sent) || same(sent, stored)
}

// empty reports whether the API server leaves the value out.
func empty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(child any) bool { return !empty(child) })
	case []any:
		return len(value) == 0
	}
	return value == nil || reflect.ValueOf(value).IsZero()
}

// same allows for the API server's writing a quantity in its canonical form.
func same(sent, stored any) bool {
	if reflect.DeepEqual(sent, stored) {
		return true
	}
	quantity, err := resource.ParseQuantity(strings.Trim(string(encode(sent)), `"`))
	return err == nil && stored == quantity.String()
}
