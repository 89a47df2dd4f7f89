package workload_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/workload"
)

func TestAllPutsEachPodUnderItsTopmostOwner(t *testing.T) {
	web, set := result.ObjectID{Group: "apps", Kind: "Deployment", Name: "web"}, result.ObjectID{Group: "apps", Kind: "ReplicaSet", Name: "web-1"}
	owners := []result.ObjectID{set, web}
	cluster := &result.Cluster{
		Workloads: []result.Workload{{ID: set, Owners: owners[1:], Desired: 2, Refused: "quota"}, {ID: web, Desired: 3}},
		Pods: []result.Pod{
			{Name: "bare", State: result.Running},
			{Name: "web-1-a", Owners: owners, State: result.Running},
			{Name: "web-1-b", Owners: owners, State: result.Pending},
		},
		Evicted: []result.Pod{{Name: "web-1-c", Owners: owners}, {Name: "gone"}},
	}
	var got []string
	for _, w := range workload.All(cluster) {
		got = append(got, fmt.Sprintf("%s %t %d %d/%d %d %s", w.ID, w.Exists, w.Desired, len(w.In(result.Running)), len(w.Pods), len(w.Evicted), w.Refused))
	}
	want := []string{"deployment/web true 3 1/2 1 quota", "pod/bare true 0 1/1 0 ", "pod/gone false 0 0/0 1 "}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestIsGoesByGroupToo(t *testing.T) {
	if !workload.Is(result.ObjectID{Group: "batch", Kind: "Job"}) || workload.Is(result.ObjectID{Group: "batch.volcano.sh", Kind: "Job"}) {
		t.Error("only the built-in Job is a workload")
	}
}
