package kyvernotest

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall/landfall/internal/manifest"
)

// The types of this file are the documents of cli.kyverno.io/v1alpha1. As in Kyverno's CLI, the
// case of a key does not matter and an unknown key is an error.

type header struct {
	APIVersion, Kind string
	Metadata         metav1.ObjectMeta
}

type testFile struct {
	header
	Name string

	Policies, Exceptions, Resources, TargetResources, ParamResources, ClusterResources []string

	Variables, UserInfo, Context string
	Values                       values
	// Results are decoded one by one, for their lines.
	Results []json.RawMessage

	JSONPayload                               string
	JSONPayloads, HTTPPayloads, EnvoyPayloads []string
	APICallResponses, GlobalContextEntries    []json.RawMessage
}

type resultEntry struct {
	Policy, Rule, Kind string
	Result             status
	Operation          operation
	Resources          []string
	ResourceSpecs      []resourceSpec

	PatchedResources, GeneratedResource, CloneSourceResource string
	GeneratedResources                                       []string
	// PatchedResource is the spelling of older releases.
	PatchedResource string

	// The policies themselves say what kind they are, and a missing object always fails.
	IsValidatingAdmissionPolicy, IsMutatingAdmissionPolicy, IsValidatingPolicy, IsMutatingPolicy bool
	IsGeneratingPolicy, IsDeletingPolicy, IsImageValidatingPolicy, FailOnMissingResources        bool
}

type resourceSpec struct{ Group, Version, Kind, Namespace, Subresource, Name string }

// variables are mocked values, by their JMESPath.
type variables map[string]json.RawMessage

type values struct {
	header
	GlobalValues variables
	Policies     []struct {
		Name      string
		Resources []struct {
			Name   string
			Values variables
		}
		Rules []struct {
			Name                  string
			Values, ForeachValues variables
		}
	}
	NamespaceSelector []struct {
		Name   string
		Labels map[string]string
	}
	Namespaces   []corev1.Namespace
	Subresources []struct{ Subresource, ParentResource metav1.APIResource }
}

type userInfo struct {
	header
	UserInfo            authenticationv1.UserInfo
	Roles, ClusterRoles []string
	DryRun              bool
}

// contextFile is a Context or a ClusterResource.
type contextFile struct {
	header
	Spec struct {
		CRDs              []string
		Resources, Images []json.RawMessage
	}
}

// status is the result of one rule for one resource.
type status string

const (
	passed  status = "pass"
	failed  status = "fail"
	warned  status = "warn"
	errored status = "error"
	skipped status = "skip"
)

// statuses has first the one that counts, of several for one rule. A mutation that the API server
// asks for again, once other plugins have had their turn, passes and is then skipped.
var statuses = []status{errored, failed, warned, passed, skipped}

type operation string

const (
	create operation = "CREATE"
	update operation = "UPDATE"
	remove operation = "DELETE"
)

var operations = []operation{create, update, remove}

// decode fills in a struct key by key, so that an error has its line.
func decode[T any](node manifest.Node, errs *manifest.Errors) (target T) {
	if node.Kind != yaml.MappingNode {
		errs.Addf(node.Position(), "expected a map, found %s", node.Describe())
	}
	for _, field := range node.Fields() {
		value, err := field.Value.JSON()
		errs.Add(field.Key.Position(), err)
		single, _ := json.Marshal(map[string]any{field.Key.Value: value})
		decoder := json.NewDecoder(bytes.NewReader(single))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&target)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			errs.Addf(field.Key.Position(), "%s cannot hold this %s", field.Key.Value, wrong.Value)
		} else if err != nil {
			errs.Addf(field.Key.Position(), "%s", strings.TrimPrefix(err.Error(), "json: "))
		}
	}
	return target
}

// child finds a value by its keys, whatever their case. If there is none it returns the last that
// it found, for the sake of its line, with no items.
func child(node manifest.Node, keys ...string) manifest.Node {
	if len(keys) == 0 {
		return node
	}
	for _, field := range node.Fields() {
		if strings.EqualFold(field.Key.Value, keys[0]) {
			return child(field.Value, keys[1:]...)
		}
	}
	return manifest.Node{Node: &yaml.Node{Line: node.Line}, File: node.File}
}
