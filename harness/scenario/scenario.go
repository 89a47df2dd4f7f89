// Package scenario is the scenario format: its types, and the reading and checking of its files.
//
// The key tags of the types, and the json tags of the topology's, define the format for both the
// reader and the JSON Schema.
package scenario

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/manifest"
)

// Scenario is a topology and the steps to take on it. Running it does not change it.
type Scenario struct {
	Name        string            `key:"name,required" doc:"Unique among the scenarios of a run."`
	Description string            `key:"description" doc:"What the scenario shows."`
	Labels      map[string]string `key:"labels" doc:"For choosing scenarios with -l."`
	Source      result.Position
	Topology    clusters.Topology `key:"topology,required" doc:"A file of kind Topology, or its fields."`
	Steps       []Step            `key:"steps,required" doc:"What to do and to expect, in order."`
	// Files are the absolute paths of all that was read for it, folders included.
	Files []string
	// Notes are remarks from reading it, such as a skipped Helm hook.
	Notes []result.Note
	// Driver, if set, runs in place of the steps.
	Driver Driver
}

// Driver runs a kyverno-test.yaml file, whose requests depend on the answers to earlier ones.
type Driver interface {
	// Fixtures are the objects that it may send.
	Fixtures() []Object
	// Drive has clusters that record Kyverno's reports. A step with no verdict makes the scenario skipped.
	Drive(ctx context.Context, fleet clusters.Fleet) (result.Step, []result.Note, error)
}

// Step is at most one action, and what must hold once the clusters have settled.
type Step struct {
	Name   string `key:"name" doc:"Shown in reports."`
	Source result.Position
	// Namespace is for objects and references that name none. Empty means "default".
	Namespace string `key:"namespace" doc:"For objects and references that name none."`
	// Cluster is the member that the step acts on and that its expectations default to.
	Cluster string `key:"cluster" doc:"The member to act on. By default the control plane."`
	As      *User  `key:"as" doc:"Who sends the step's requests."`
	Action  Action
	Expect  []Expectation `key:"expect" doc:"What must hold once the clusters have settled."`
	// Lines has the line of each field that was written, by its name in the file.
	Lines map[string]int
	// AllowOutside is that of [Options], for what a chart renders only when the step is taken.
	AllowOutside bool
}

// User is who sends a step's requests.
type User struct {
	Name   string   `key:"user,required" doc:"The user's name."`
	Groups []string `key:"groups" doc:"The user's groups."`
}

// Ref is a reference to an object, as written.
type Ref struct {
	// Namespace is empty if the reference names none.
	Namespace string
	// Kind is spelt in any way that kubectl takes: deploy, deployments.apps, Deployment.
	Kind   string
	Name   string
	Source result.Position
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + "/" + r.Name
	}
	return r.Namespace + "/" + r.Kind + "/" + r.Name
}

// Object is a fixture and the place where it was written.
type Object struct {
	*unstructured.Unstructured
	Source result.Position
	// Chart is set if the object comes from one. It is then a preview, rendered for an empty cluster
	// of the default version: the step renders the chart again for the cluster that it runs on.
	Chart *manifest.Chart
}

// Action is what a step does: one of the types below.
type Action interface{ action() }

// Apply creates or updates objects, in order.
type Apply struct{ Objects []Object }

// Known lists the objects, and those of every rendering of their charts so far.
func (a Apply) Known() []Object {
	objects := slices.Clone(a.Objects)
	for i, object := range a.Objects {
		if object.Chart != nil && (i == 0 || a.Objects[i-1].Chart != object.Chart) {
			objects = append(objects, objectsOf(manifest.Set{Objects: object.Chart.Rendered()})...)
		}
	}
	return objects
}

// Delete removes objects, in order.
type Delete struct{ Targets []Ref }

// Scale sets replica counts.
type Scale struct{ Targets []ScaleTarget }

// ScaleTarget is one workload and its new size.
type ScaleTarget struct {
	Ref      Ref
	Replicas int
	// Bound is set, in place of Replicas, if Ref is an autoscaler.
	Bound Bound
}

// Patch merges partial objects as kubectl patch would.
type Patch struct{ Targets []PatchTarget }

// PatchTarget is one object and what to merge into it.
type PatchTarget struct {
	Ref   Ref
	Patch json.RawMessage
	// Subresource is empty, or ephemeralcontainers, resize or status.
	Subresource string
}

// Label sets and removes labels.
type Label struct{ Targets []LabelTarget }

// LabelTarget is one object and the changes to its labels.
type LabelTarget struct {
	Ref    Ref
	Set    map[string]string
	Remove []string
}

// Taint sets and removes taints of nodes or members.
type Taint struct{ Targets []TaintTarget }

// TaintTarget is one node or member and the changes to its taints.
type TaintTarget struct {
	Ref Ref
	Add []corev1.Taint
	// Remove matches by key, and by effect if one is given.
	Remove []corev1.Taint
}

// Restart starts a rollout of a workload.
type Restart struct{ Ref Ref }

// AddNodes joins nodes to the cluster.
type AddNodes struct{ Nodes []clusters.NodeGroup }

// Disconnect cuts Karmada off from a member.
type Disconnect struct{ Member string }

// Reconnect undoes [Disconnect].
type Reconnect struct{ Member string }

// Wait lets real timers run.
type Wait struct{ Duration time.Duration }

func (Apply) action()      {}
func (Delete) action()     {}
func (Scale) action()      {}
func (Patch) action()      {}
func (Label) action()      {}
func (Taint) action()      {}
func (Restart) action()    {}
func (AddNodes) action()   {}
func (Disconnect) action() {}
func (Reconnect) action()  {}
func (Wait) action()       {}
