package explore

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine"
)

// The default budget is so many units of work, each about a turn of the scheduler, up to so many runs.
const (
	work         = 768
	mostOutcomes = 64
	// unit is about how long one takes.
	unit = 25 * time.Millisecond
	// definition is the work of storing and serving a CRD, whose schema can have half a megabyte.
	definition = 16
	// leastWithTimers is how far real timers can bring it down.
	leastWithTimers = 8
	// quickShare is the part of it that someone who waits for an answer gets.
	quickShare = 8
)

// budgetFor shrinks as the scenario grows. It counts work and not time, so that it is the same on any machine.
func budgetFor(first Outcome, waited time.Duration, quick bool) int {
	size := len(first.made)
	for _, step := range first.Steps {
		size += len(step.Observation.Requests) / 2
		for _, request := range step.Observation.Requests {
			if request.Object.Kind == "CustomResourceDefinition" {
				size += definition
			}
		}
		for _, cluster := range step.Observation.Clusters {
			size += 3 + len(cluster.Pods)/2 + len(cluster.Nodes)/10
		}
	}
	size = max(size, 1)
	runs := min(work/size, max(work/(size+int(waited/unit)), leastWithTimers))
	if quick {
		runs /= quickShare
	}
	return min(max(runs, 1), mostOutcomes)
}

// timersOf estimates the real timers that a run has waited out, from its steps and its objects.
func timersOf(e *engine.Engine, steps []scenario.Step) (waited time.Duration) {
	for _, step := range steps {
		if wait, ok := step.Action.(scenario.Wait); ok {
			waited += wait.Duration
		}
	}
	var minReady int32
	for _, cluster := range e.Clusters() {
		for _, claim := range cluster.Objects(corev1.Resource("persistentvolumeclaims")) {
			if claim.GetAnnotations()[volume.AnnSelectedNode] != "" {
				waited += time.Second
			}
		}
		for _, object := range cluster.Objects(appsv1.Resource("replicasets")) {
			if set, ok := object.(*appsv1.ReplicaSet); ok {
				minReady = max(minReady, set.Spec.MinReadySeconds)
			}
		}
	}
	return waited + time.Duration(minReady)*time.Second
}
