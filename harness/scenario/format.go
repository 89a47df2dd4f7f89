package scenario

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/manifest"
)

// APIVersion is the version of the format of scenario and topology files.
const APIVersion = "landfall.test/v1"

var (
	causes        = choiceOf("cause", result.Causes()...)
	verdicts      = choiceOf("verdict", result.Admitted, result.Denied, result.Invalid)
	rollouts      = choiceOf("rollout", result.RolloutComplete, result.RolloutStuck)
	reportResults = choiceOf("result", "pass", "fail", "warn", "error", "skip")
	assumptions   = choiceOf("assumption", clusters.Assumptions()...)
	subresources  = choiceOf("subresource", "ephemeralcontainers", "resize", "status")
)

type header struct {
	APIVersion string `key:"apiVersion,required" doc:"The version of the format."`
	Kind       string `key:"kind,required" doc:"What the document describes."`
}

type scenarioFile struct {
	header
	Scenario
	Assume []clusters.Assumption `key:"assume" doc:"Added to what the topology assumes."`
}

type topologyFile struct {
	header
	Name        string `key:"name" doc:"For the reader; Landfall does not use it."`
	Description string `key:"description" doc:"For the reader; Landfall does not use it."`
	clusters.Topology
}

// stepFields has a field for each action, of which a step sets at most one.
type stepFields struct {
	Step
	Apply        *Apply        `key:"apply" doc:"Files, folders, kustomizations, charts and inline objects to create or update, in order."`
	Delete       *Delete       `key:"delete" doc:"References, or files of the objects, to delete."`
	Scale        *Scale        `key:"scale" doc:"The new replica count of each workload, or min or max for an autoscaler."`
	Patch        *Patch        `key:"patch" doc:"What to merge into each object, as kubectl patch would."`
	Subresource  string        `key:"subresource" doc:"The subresource that patch goes to."`
	Label        *Label        `key:"label" doc:"For each object, key=value to set and key- to remove."`
	Taint        *Taint        `key:"taint" doc:"For each node or member, key=value:Effect to add and key- to remove."`
	Restart      *Restart      `key:"restart" doc:"A workload to roll out again."`
	Cordon       *Cordon       `key:"cordon" doc:"Nodes to mark unschedulable."`
	Uncordon     *Uncordon     `key:"uncordon" doc:"Nodes to mark schedulable."`
	Drain        *Drain        `key:"drain" doc:"Nodes to cordon and empty."`
	AddNodes     *AddNodes     `key:"addNodes" doc:"Nodes to join, written as in a topology."`
	RemoveNodes  *RemoveNodes  `key:"removeNodes" doc:"Nodes to take away."`
	ReplaceNodes *ReplaceNodes `key:"replaceNodes" doc:"Nodes to upgrade one at a time: add a twin, drain, remove."`
	FailNodes    *FailNodes    `key:"failNodes" doc:"Nodes that stop answering."`
	RecoverNodes *RecoverNodes `key:"recoverNodes" doc:"Failed nodes that come back."`
	Disconnect   *Disconnect   `key:"disconnect" doc:"A member to cut off from Karmada."`
	Reconnect    *Reconnect    `key:"reconnect" doc:"A member to join to Karmada again."`
	Wait         *Wait         `key:"wait" doc:"How long to let real timers run, such as 5s."`
}

type countRange struct {
	Min *int `key:"min" doc:"The least, inclusive."`
	Max *int `key:"max" doc:"The most, inclusive."`
}

type podSelection struct {
	Selector  labels.Selector `key:"selector" doc:"A label selector, or a map of labels. Without one, each workload is judged by itself."`
	Namespace string          `key:"namespace" doc:"By default the step's."`
}

// These types are written in the shapes that the format gives them, or field by field.
type (
	topologyFields clusters.Topology
	kyvernoFields  clusters.Kyverno
	userFields     User
	// subject may be a selector of nodes.
	subject Ref
	// fixture is one entry of apply, and deletion one of delete.
	fixture  []Object
	deletion []Ref
	// changes are the arguments of kubectl label or kubectl taint.
	changes []string
)

// fileFormat is set in init because its shapes, through the decoder, refer to it.
var fileFormat func() format

func init() { fileFormat = sync.OnceValue(newFormat) }

func newFormat() format {
	version := []shape{oneOf[string](choiceOf("apiVersion", APIVersion))}
	return format{
		fieldOf[scenarioFile]("apiVersion"): version,
		fieldOf[topologyFile]("apiVersion"): version,
		fieldOf[scenarioFile]("kind"):       {oneOf[string](choiceOf("kind", "Scenario"))},
		fieldOf[topologyFile]("kind"):       {oneOf[string](choiceOf("kind", "Topology"))},

		slotOf[clusters.Topology](): {from((*decoder).topologyAt), from((*decoder).inlineTopology)},
		slotOf[clusters.Kyverno](): {
			mapped(func(k kyvernoFields) clusters.Kyverno { return clusters.Kyverno(k) }),
			mapped(func(null) clusters.Kyverno { return clusters.Kyverno{} }),
		},
		fieldOf[clusters.Kubernetes]("version"):         {from(resolveVersion)},
		fieldOf[clusters.Karmada]("version"):            {from(resolveVersion)},
		fieldOf[kyvernoFields]("version"):               {from(resolveVersion)},
		fieldOf[clusters.Kubernetes]("schedulerConfig"): {from((*decoder).schedulerConfigAt), from(inlineSchedulerConfig)},

		slotOf[clusters.Assumption](): {oneOf[clusters.Assumption](assumptions)},

		fieldOf[stepFields]("subresource"): {oneOf[string](subresources)},
		slotOf[size]():                     sizeShapes(),
		slotOf[valuesLayer]():              {from((*decoder).valuesAt), from(valuesInPlace)},
		slotOf[valuesStack]():              oneOrList(stackValues),

		slotOf[Step](): {from((*decoder).step)},
		slotOf[User](): {
			mapped(func(name string) User { return User{Name: name} }),
			mapped(func(user userFields) User { return User(user) }),
		},
		slotOf[Ref]():         {placedRef[Ref](ParseRef)},
		slotOf[subject]():     {placedRef[subject](ParseSubject)},
		slotOf[NodeTargets](): nodeTargetShapes(),
		slotOf[fixture]():     {from((*decoder).fixtureAt), from((*decoder).inlineFixture), chartShape()},
		slotOf[deletion]():    {from((*decoder).deletion)},
		slotOf[changes](): {
			mapped(func(text string) changes { return strings.Fields(text) }),
			mapped(func(list []string) changes { return strings.Fields(strings.Join(list, " ")) }),
		},
		slotOf[Apply]():        oneOrList(func(list []fixture) Apply { return Apply{slices.Concat(list...)} }),
		slotOf[Delete]():       oneOrList(func(list []deletion) Delete { return Delete{slices.Concat(list...)} }),
		slotOf[Scale]():        {targets[Ref](scaleTarget, func(t []ScaleTarget) Scale { return Scale{t} })},
		slotOf[Patch]():        {targets[Ref](patchTarget, func(t []PatchTarget) Patch { return Patch{t} })},
		slotOf[Label]():        {targets[subject](ParseLabelChanges, func(t []LabelTarget) Label { return Label{t} })},
		slotOf[Taint]():        {targets[subject](ParseTaintChanges, func(t []TaintTarget) Taint { return Taint{t} })},
		slotOf[Restart]():      {mapped(func(ref Ref) Restart { return Restart{ref} })},
		slotOf[Cordon]():       {mapped(func(nodes NodeTargets) Cordon { return Cordon{nodes} })},
		slotOf[Uncordon]():     {mapped(func(nodes NodeTargets) Uncordon { return Uncordon{nodes} })},
		slotOf[Drain]():        {mapped(func(nodes NodeTargets) Drain { return Drain{nodes} })},
		slotOf[AddNodes]():     {from(addNodes)},
		slotOf[RemoveNodes]():  {mapped(func(nodes NodeTargets) RemoveNodes { return RemoveNodes{nodes} })},
		slotOf[ReplaceNodes](): {mapped(func(nodes NodeTargets) ReplaceNodes { return ReplaceNodes{nodes} })},
		slotOf[FailNodes]():    {mapped(func(nodes NodeTargets) FailNodes { return FailNodes{nodes} })},
		slotOf[RecoverNodes](): {mapped(func(nodes NodeTargets) RecoverNodes { return RecoverNodes{nodes} })},
		slotOf[Disconnect]():   {mapped(func(name string) Disconnect { return Disconnect{strings.TrimPrefix(name, "cluster/")} })},
		slotOf[Reconnect]():    {mapped(func(name string) Reconnect { return Reconnect{strings.TrimPrefix(name, "cluster/")} })},
		slotOf[Wait]():         {parsed(parseWait)},

		slotOf[Expectation](): {
			expectation[ExpectPods](), expectation[ExpectAdmission](), expectation[ExpectPropagation](),
			expectation[ExpectCaptures](), expectation[ExpectObject](), expectation[ExpectReport](), expectation[ExpectDrain](),
		},
		fieldOf[ExpectReport]("result"): {oneOf[string](reportResults)},
		slotOf[result.Cause]():          {oneOf[result.Cause](causes)},
		slotOf[result.Verdict]():        {oneOf[result.Verdict](verdicts)},
		slotOf[result.Rollout]():        {oneOf[result.Rollout](rollouts)},
		slotOf[*regexp.Regexp]():        {parsed(regexp.Compile)},
		slotOf[labels.Selector]():       {parsed(parseSelector), parsed(selectorOfLabels)},
		slotOf[Count](): {
			mapped(func(n int) Count { return Count{&n, &n} }),
			mapped(func(r countRange) Count { return Count(r) }),
		},
		slotOf[NodeSet]():   {parsed(ParseNodeSet), mapped(func(names []string) NodeSet { return NodeSet{Names: names} })},
		slotOf[PodSet]():    {from(namedPods), parsed(selectedPods)},
		slotOf[[]Because](): append(oneOrList(becauseOfCauses), mapped(becauseOfNodes)),
	}
}

func fieldOf[T any](key string) slot { return slot{reflect.TypeFor[T](), key} }

// oneOrList lets a list of one be written without its brackets.
func oneOrList[E, T any](convert func([]E) T) []shape {
	return []shape{mapped(func(one E) T { return convert([]E{one}) }), mapped(convert)}
}

func placedRef[T Ref | subject](parse func(string) (Ref, error)) shape {
	return from(func(_ *decoder, node manifest.Node, text string) (T, error) {
		ref, err := parse(text)
		ref.Source = node.Position()
		return T(ref), err
	})
}

// targets is the shape of an action that maps references to arguments.
func targets[K Ref | subject, V, Target, A any](target func(Ref, V) (Target, error), action func([]Target) A) shape {
	return parsed(func(written pairs[K, V]) (A, error) {
		var errs Errors
		list := make([]Target, len(written))
		for i, pair := range written {
			var err error
			list[i], err = target(Ref(pair.Key), pair.Value)
			errs.Add(Ref(pair.Key).Source, err)
		}
		return action(list), errs.Err()
	})
}

func (d *decoder) step(_ manifest.Node, f stepFields) (Step, error) {
	step, fields := f.Step, reflect.ValueOf(f)
	step.AllowOutside = d.options.AllowOutside
	var names []string
	for _, k := range keysOf(fields.Type()) {
		value := fields.FieldByIndex(k.field.Index)
		if value.Type().Implements(reflect.TypeFor[Action]()) && !value.IsNil() {
			step.Action, names = value.Elem().Interface().(Action), append(names, k.name)
		}
	}
	if len(names) > 1 {
		return step, fmt.Errorf("a step has at most one action, and this has %s; start each with its own dash", strings.Join(names, " and "))
	}
	patch, patches := step.Action.(Patch)
	if f.Subresource != "" && !patches {
		return step, errors.New("subresource goes with patch, which the step lacks")
	}
	for i := range patch.Targets {
		patch.Targets[i].Subresource = f.Subresource
	}
	return step, nil
}

func namedPods(_ *decoder, node manifest.Node, text string) (PodSet, error) {
	if text == "all" {
		return PodSet{All: true}, nil
	}
	ref, err := ParseRef(text)
	ref.Source = node.Position()
	return PodSet{Ref: ref}, err
}

func selectedPods(written podSelection) (PodSet, error) {
	if written.Selector == nil && written.Namespace == "" {
		return PodSet{}, errors.New("a set of Pods needs a selector or a namespace; for every workload, write all")
	}
	return PodSet{All: written.Selector == nil, Selector: written.Selector, Namespace: written.Namespace}, nil
}

func parseWait(text string) (Wait, error) {
	duration, err := time.ParseDuration(text)
	if err != nil {
		return Wait{}, fmt.Errorf("%q is not a duration; write a number and a unit, such as 5s or 1m30s", text)
	}
	return Wait{duration}, nil
}

func selectorOfLabels(set map[string]string) (labels.Selector, error) {
	if len(set) == 0 {
		return nil, errEmptySelector
	}
	selector, err := labels.ValidatedSelectorFromSet(set)
	if err != nil {
		return nil, fmt.Errorf("bad selector: %w", err)
	}
	return selector, nil
}

func becauseOfCauses(list []result.Cause) []Because {
	because := make([]Because, len(list))
	for i, cause := range list {
		because[i].Cause = cause
	}
	return because
}

func becauseOfNodes(written pairs[result.Cause, NodeSet]) []Because {
	because := make([]Because, len(written))
	for i, pair := range written {
		because[i] = Because{Cause: pair.Key, Nodes: &pair.Value}
	}
	return because
}
