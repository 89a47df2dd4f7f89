package reports

import (
	"io"
	"slices"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

// Explain writes where each workload of an observation landed and why: its admission, the members
// that it reached, and how every node fared.
func Explain(w io.Writer, o *result.Observation) error {
	out := &text{color: colorful(w)}
	for i, b := range explanation(o) {
		if i > 0 {
			out.line("")
		}
		out.block("", &b)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func explanation(o *result.Observation) []block {
	if o == nil {
		o = &result.Observation{}
	}
	type located struct {
		cluster  *result.Cluster
		workload result.ObjectID
	}
	var ids []result.ObjectID
	requests := map[result.ObjectID][]result.Request{}
	for _, request := range o.Requests {
		ids = append(ids, request.Object)
		requests[request.Object] = append(requests[request.Object], request)
	}
	propagations := map[result.ObjectID][]result.Propagation{}
	for _, p := range o.Propagations {
		// Only an object that no policy took, and that is no workload, needs no explaining.
		if p.Policy != nil || len(p.Copies) > 0 || workload.Is(p.Object) {
			ids = append(ids, p.Object)
			propagations[p.Object] = append(propagations[p.Object], p)
		}
	}
	pods := map[located][]*result.Pod{}
	for _, cluster := range workload.Clusters(o) {
		for _, w := range workload.All(cluster) {
			if w.Exists {
				ids = append(ids, w.ID)
				pods[located{cluster, w.ID}] = w.Pods
			}
		}
	}

	var blocks []block
	var unremarkable []result.ObjectID
	for _, id := range distinct(ids) {
		var fate []block
		for _, p := range propagations[id] {
			fate = append(fate, propagation(o, p))
		}
		for _, cluster := range pointers(o.Clusters) {
			if own, here := pods[located{cluster, id}]; here {
				fate = append(append(fate, placement(cluster, id, own, nil, whole)), scores(own)...)
			}
		}
		fate = append(fate, policyReports(o, id)...)
		if len(fate) == 0 && !slices.ContainsFunc(requests[id], remarkable) {
			unremarkable = append(unremarkable, id)
			continue
		}
		blocks = append(blocks, block{Title: id.String(), Children: append(each(requests[id], admission), fate...)})
	}
	if len(blocks) == 0 {
		blocks = append(blocks, block{Title: "There is no workload to explain."})
	}
	if len(unremarkable) > 0 {
		blocks = append(blocks, block{Title: "Admitted as written: " + refs(unremarkable), Tone: faint})
	}
	return blocks
}

// remarkable reports whether admission did anything but let a request through.
func remarkable(r result.Request) bool {
	return r.Verdict != result.Admitted || len(r.Warnings)+len(r.Mutations) > 0
}
