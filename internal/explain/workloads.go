package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/engine/admission"
	"github.com/landfall/landfall/internal/explore"
	"github.com/landfall/landfall/internal/workload"
)

// unknown is the number of Pods wanted where no controller has said.
const unknown = -1

// reader finds in an observation what became of the objects of a plan.
type reader struct {
	objects  []scenario.Object
	symmetry *explore.Symmetry
}

// fate is what became of one workload in one cluster, in one outcome.
type fate struct {
	id              result.WorkloadID
	wanted, running int
	// zones are those that it runs in, and possible those that could as well have been.
	zones, possible []string
	stops           []string
	remark          string
}

// fates has every workload that was sent or that exists, and all else that would have made Pods.
func (r reader) fates(o *result.Observation) []fate {
	var all []fate
	for _, cluster := range workload.Clusters(o) {
		locations := locate(r.symmetry, cluster)
		for _, w := range workload.All(cluster) {
			all = append(all, r.fateOf(o, cluster.Name, w, locations))
		}
	}
	stop := func(id result.WorkloadID, wanted int, why string) {
		at := slices.IndexFunc(all, func(f fate) bool { return f.id == id })
		if at < 0 {
			at, all = len(all), append(all, fate{id: id, wanted: wanted})
		}
		all[at].stops = sorted(append(all[at].stops, why))
	}
	refused := map[result.ObjectID]bool{}
	for _, request := range o.Requests {
		// An object of an unknown kind may well be one that makes Pods.
		if request.Verdict != result.Admitted && (workload.Is(request.Object) || request.NotServed) {
			refused[request.Object] = true
			why := cmp.Or(deniedBy(request.Denials), "invalid: "+short(request.Message))
			stop(result.WorkloadID{Cluster: request.Cluster, Object: request.Object}, r.asked(o, request.Object), why)
		}
	}
	for _, p := range o.Propagations {
		if why := undelivered(p); why != "" && workload.Is(p.Object) && !refused[p.Object] {
			stop(result.WorkloadID{Object: p.Object}, r.asked(o, p.Object), why)
		}
	}
	for _, cluster := range o.Clusters {
		for _, refusal := range cluster.Refusals {
			id := result.WorkloadID{Cluster: cluster.Name, Object: workload.Top(refusal.Object, refusal.Owners)}
			why := cmp.Or(deniedBy(refusal.Denials), short(refusal.Message))
			stop(id, unknown, fmt.Sprintf("%s may not %s %s: %s", refusal.By, refusal.Verb, refusal.Resource, why))
		}
		for _, n := range cluster.NotPlaced {
			stop(result.WorkloadID{Cluster: cluster.Name, Object: n.Object}, unknown, "not placed: "+n.Reason)
		}
	}
	// Those that no request made, such as a policy's, come last.
	place := map[result.ObjectID]int{}
	for i, request := range o.Requests {
		place[request.Object] = i - len(o.Requests)
	}
	slices.SortStableFunc(all, func(a, b fate) int { return place[a.id.Object] - place[b.id.Object] })
	return all
}

func (r reader) fateOf(o *result.Observation, cluster string, w *workload.Workload, locations map[string]location) fate {
	f := fate{id: result.WorkloadID{Cluster: cluster, Object: w.ID}, wanted: w.Desired}
	switch {
	case w.ID.Kind == "Pod":
		f.wanted = 1
	case !workload.Is(w.ID):
		f.wanted = len(w.Pods)
	case w.ID.Kind == "CronJob":
		f.wanted, f.remark = unknown, "runs on a schedule, so its Pods were not tried"
	}
	for _, pod := range w.Pods {
		if pod.State == result.Running || pod.Succeeded() {
			f.running++
			f.zones, f.possible = append(f.zones, locations[pod.Node].zone), sorted(append(f.possible, locations[pod.Node].alike...))
		} else {
			f.stops = append(f.stops, whyNot(pod))
		}
	}
	if w.Refused != "" {
		f.stops = append(f.stops, "Pods "+cmp.Or(deniedBy(admission.Denials(w.Refused)), "refused: "+short(w.Refused)))
	}
	switch {
	case len(f.stops) > 0:
	case w.ID.Kind == "DaemonSet" && f.wanted == 0:
		f.stops = []string{"no node suits it"}
	case !w.Exists:
		f.stops = []string{"evicted"}
	case w.ID.Kind == "Job" && f.running < f.wanted && r.jobWants(o, w.ID, f.wanted) <= f.running:
		f.wanted, f.remark = f.running, "suspended, or in need of no more Pods"
	case f.running < f.wanted:
		f.stops = []string{cmp.Or(w.RolloutMessage, "its controller made no more Pods")}
	}
	f.stops = sorted(f.stops)
	f.zones = slices.DeleteFunc(sorted(f.zones), func(zone string) bool { return zone == "" })
	return f
}

func whyNot(pod *result.Pod) string {
	var causes []string
	for _, cause := range workload.Causes(pod) {
		causes = append(causes, string(cause))
	}
	switch pod.State {
	case result.Pending:
		return "Pending: " + cmp.Or(strings.Join(causes, ", "), short(pod.Message))
	case result.NotStarted:
		return "cannot start: " + short(pod.Message)
	default:
		return short(pod.Message)
	}
}

func deniedBy(denials []result.Denial) string {
	var policies []string
	for _, denial := range denials {
		policies = append(policies, denial.Policy)
	}
	if len(policies) == 0 {
		return ""
	}
	return "denied by " + strings.Join(sorted(policies), ", ")
}

// undelivered says why members do not hold all that they should.
func undelivered(p result.Propagation) string {
	switch {
	case p.Message != "":
		return "Karmada: " + short(p.Message)
	case len(p.Copies) > 0:
		return ""
	case p.Policy == nil:
		return "no propagation policy claims it"
	}
	return fmt.Sprintf("%s sent it to no member", p.Policy)
}

var refusedObject = regexp.MustCompile(`^\S+ "[^"]*" is (?:forbidden|invalid): `)

// short cuts a message to what suits a table, and leaves out the name, which differs for each Pod. The details have it whole.
func short(message string) string {
	const most = 100
	text := []rune(strings.Join(strings.Fields(refusedObject.ReplaceAllString(message, "")), " "))
	if len(text) > most {
		return string(text[:most]) + "..."
	}
	return string(text)
}

// manifest finds an object as the user wrote it.
func (r reader) manifest(o *result.Observation, id result.ObjectID) map[string]any {
	sent := slices.IndexFunc(o.Requests, func(request result.Request) bool { return request.Object == id })
	for _, object := range r.objects {
		if sent >= 0 && object.Source == o.Requests[sent].Source && object.GetKind() == id.Kind && object.GetName() == id.Name {
			return object.Object
		}
	}
	return nil
}

// asked is the number of Pods that a manifest asks for, for one that no controller saw.
func (r reader) asked(o *result.Observation, id result.ObjectID) int {
	if !workload.Is(id) || id.Kind == "DaemonSet" || id.Kind == "CronJob" {
		return unknown
	}
	for _, field := range []string{"replicas", "parallelism"} {
		if n, found, _ := unstructured.NestedInt64(r.manifest(o, id), "spec", field); found {
			return int(n)
		}
	}
	return 1
}

// jobWants is the number of Pods that a Job runs at first.
func (r reader) jobWants(o *result.Observation, id result.ObjectID, parallelism int) int {
	manifest := r.manifest(o, id)
	if suspended, _, _ := unstructured.NestedBool(manifest, "spec", "suspend"); suspended {
		return 0
	}
	if completions, found, _ := unstructured.NestedInt64(manifest, "spec", "completions"); found {
		return min(parallelism, int(completions))
	}
	return parallelism
}
