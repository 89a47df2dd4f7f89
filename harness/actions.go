package harness

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/manifest"
)

// Action is one step of a Go test, for [Environment.Do] or [Environment.After]. References, labels
// and taints are written as in a scenario file. A mistake in one is reported when it is taken.
type Action struct {
	step scenario.Step
	err  error
}

// newAction is called by each constructor directly, so that it finds the test's own line.
func newAction(action scenario.Action, problems ...error) Action {
	_, file, line, _ := runtime.Caller(2)
	return Action{step: scenario.Step{Action: action, Source: result.Position{File: file, Line: line}}, err: errors.Join(problems...)}
}

// In sets the namespace of the objects and references that name none, the matchers' included.
func (a Action) In(namespace string) Action {
	a.step.Namespace = namespace
	return a
}

// On acts on a member of a fleet, which the matchers then look at by default.
func (a Action) On(member string) Action {
	a.step.Cluster = member
	return a
}

// As sends the requests as a user.
func (a Action) As(user string, groups ...string) Action {
	a.step.As = &scenario.User{Name: user, Groups: groups}
	return a
}

// Settle does nothing but start a new step, from which evictions are counted afresh.
func Settle() Action { return newAction(nil) }

// Apply creates or updates the objects of files, folders, kustomizations and charts, in order.
func Apply(paths ...string) Action {
	// Whether they may call outside is for the environment that takes the action to say.
	objects, _, err := scenario.LoadObjects(paths, scenario.Options{AllowOutside: true})
	return newAction(scenario.Apply{Objects: objects}, err)
}

// Chart is a Helm chart, and how to install it.
type Chart struct {
	// Chart is a folder, an archive, an oci:// or .tgz address, or the chart's name in Repo.
	Chart string
	// Repo and Version are for a chart that is fetched, once. Release is by default the chart's name.
	Repo, Version, Release string
	// Values are files, and Set are assignments as for helm's --set. Later ones win.
	Values, Set []string
}

// ApplyChart installs a chart, or upgrades its release.
func ApplyChart(chart Chart) Action {
	reader := manifest.Reader{Repo: chart.Repo, Version: chart.Version, Release: chart.Release}
	var err error
	reader.Values, _, err = manifest.MergeValues(chart.Values, chart.Set)
	if err != nil {
		return newAction(nil, err)
	}
	if chart.Repo == "" && !manifest.IsAddress(chart.Chart) && !manifest.IsChart(chart.Chart) {
		return newAction(nil, fmt.Errorf("%s is no chart", chart.Chart))
	}
	readerOf := func(string) manifest.Reader { return reader }
	objects, _, err := scenario.ReadObjects(readerOf, []string{chart.Chart}, scenario.Options{AllowOutside: true})
	return newAction(scenario.Apply{Objects: objects}, err)
}

// ApplyObjects is [Apply] for typed or unstructured objects. One whose kind client-go does not know
// must state its apiVersion and kind.
func ApplyObjects(objects ...kruntime.Object) Action {
	var apply scenario.Apply
	for _, object := range objects {
		content, err := kruntime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return newAction(nil, err)
		}
		converted := (&unstructured.Unstructured{Object: content}).DeepCopy()
		if converted.GetKind() == "" {
			kinds, _, err := scheme.Scheme.ObjectKinds(object)
			if err != nil {
				return newAction(nil, fmt.Errorf("set the apiVersion and kind of %T %s", object, converted.GetName()))
			}
			converted.SetGroupVersionKind(kinds[0])
		}
		apply.Objects = append(apply.Objects, scenario.Object{Unstructured: converted})
	}
	return newAction(apply)
}

// Delete removes objects, in order.
func Delete(refs ...string) Action {
	targets, problems := make([]scenario.Ref, len(refs)), make([]error, len(refs))
	for i, ref := range refs {
		targets[i], problems[i] = scenario.ParseRef(ref)
	}
	return newAction(scenario.Delete{Targets: targets}, problems...)
}

// Scale sets a workload's replicas.
func Scale(ref string, replicas int) Action {
	target, err := scenario.ParseRef(ref)
	return newAction(scenario.Scale{Targets: []scenario.ScaleTarget{{Ref: target, Replicas: replicas}}}, err)
}

// ScaleToMax takes the target of an autoscaler, such as hpa/web, to its maxReplicas.
func ScaleToMax(autoscaler string) Action {
	target, err := scenario.ParseRef(autoscaler)
	return newAction(scenario.Scale{Targets: []scenario.ScaleTarget{{Ref: target, Bound: scenario.MaxReplicasBound}}}, err)
}

// ScaleToMin takes the target of an autoscaler to its minReplicas.
func ScaleToMin(autoscaler string) Action {
	target, err := scenario.ParseRef(autoscaler)
	return newAction(scenario.Scale{Targets: []scenario.ScaleTarget{{Ref: target, Bound: scenario.MinReplicasBound}}}, err)
}

// PatchSubresource is [Patch] for ephemeralcontainers, resize or status.
func PatchSubresource(ref, subresource, patch string) Action {
	target, err := scenario.ParseRef(ref)
	return newAction(scenario.Patch{Targets: []scenario.PatchTarget{{Ref: target, Patch: []byte(patch), Subresource: subresource}}}, err)
}

// Patch merges a partial object, in JSON, as kubectl patch would.
func Patch(ref, patch string) Action {
	target, err := scenario.ParseRef(ref)
	return newAction(scenario.Patch{Targets: []scenario.PatchTarget{{Ref: target, Patch: []byte(patch)}}}, err)
}

// Label takes key=value to set a label, and key- to remove one.
func Label(ref string, changes ...string) Action {
	target, err := scenario.ParseSubject(ref)
	change, changeErr := scenario.ParseLabelChanges(target, strings.Fields(strings.Join(changes, " ")))
	return newAction(scenario.Label{Targets: []scenario.LabelTarget{change}}, err, changeErr)
}

// Taint takes key=value:Effect to add a taint to node/NAME or cluster/NAME, and key- to remove one.
func Taint(ref string, changes ...string) Action {
	target, err := scenario.ParseSubject(ref)
	change, changeErr := scenario.ParseTaintChanges(target, strings.Fields(strings.Join(changes, " ")))
	return newAction(scenario.Taint{Targets: []scenario.TaintTarget{change}}, err, changeErr)
}

// Restart starts a rollout of a workload.
func Restart(ref string) Action {
	target, err := scenario.ParseRef(ref)
	return newAction(scenario.Restart{Ref: target}, err)
}

// AddNodes joins nodes to the cluster.
func AddNodes(groups ...clusters.NodeGroup) Action {
	return newAction(scenario.AddNodes{Nodes: groups})
}

// Disconnect cuts Karmada off from a member.
func Disconnect(member string) Action { return newAction(scenario.Disconnect{Member: member}) }

// Reconnect undoes [Disconnect].
func Reconnect(member string) Action { return newAction(scenario.Reconnect{Member: member}) }

// Wait lets real timers run, such as tolerationSeconds.
func Wait(duration time.Duration) Action { return newAction(scenario.Wait{Duration: duration}) }
