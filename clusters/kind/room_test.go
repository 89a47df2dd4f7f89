package kind

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters"
)

var laptop = room{cpus: 2, memory: 8 << 30, inotifyInstances: 128, inotifyWatches: 65536}

func TestAdmit(t *testing.T) {
	nodes := func(count int) []clusters.NodeGroup { return []clusters.NodeGroup{{Name: "node", Count: &count}} }
	windows := []clusters.NodeGroup{{Name: "win", Labels: map[string]string{corev1.LabelOSStable: "windows"}}}
	for name, test := range map[string]struct {
		topology clusters.Topology
		added    []clusters.NodeGroup
		reason   string
	}{
		"as many as fit":     {topology: clusters.Topology{Nodes: nodes(20)}},
		"one more":           {topology: clusters.Topology{Nodes: nodes(21)}, reason: "22 containers"},
		"one more in a step": {topology: clusters.Topology{Nodes: nodes(20)}, added: nodes(1), reason: "room for 21"},
		"members add up": {
			topology: clusters.Topology{Members: []clusters.Member{{Name: "a", Nodes: nodes(10)}, {Name: "b", Nodes: nodes(10)}}},
			reason:   "22 containers",
		},
		"another system": {added: windows, reason: "win runs windows"},
	} {
		t.Run(name, func(t *testing.T) {
			h := host{image: image{room: laptop}}
			err := h.admit(clusters.Spec{Topology: test.topology, Added: map[string][]clusters.NodeGroup{clusters.ControlPlane: test.added}})
			if _, skipped := errors.AsType[*clusters.UnsupportedError](err); skipped != (test.reason != "") {
				t.Fatalf("got %v, want %q", err, test.reason)
			}
			if test.reason != "" {
				wantError(t, err, test.reason)
			}
		})
	}
}

func TestLowInotifyLimitsNameTheFix(t *testing.T) {
	if err := laptop.watches(10); err != nil {
		t.Error(err)
	}
	wantError(t, laptop.watches(11), "is 128", "`sudo sysctl fs.inotify.max_user_instances=512`")
	few := laptop
	few.inotifyWatches = 8192
	wantError(t, few.watches(10), "`sudo sysctl fs.inotify.max_user_watches=524288`")
}

func TestShortfall(t *testing.T) {
	for want, capacity := range map[string]map[string]string{
		"":                 {"cpu": "2", "memory": "8Gi"},
		"2500m CPUs,":      {"cpu": "2.5"},
		"64Gi of memory, ": {"memory": "64Gi"},
	} {
		nodes, err := clusters.ExpandNodes([]clusters.NodeGroup{{Name: "a", Capacity: capacity}})
		if err != nil {
			t.Fatal(err)
		}
		if got := laptop.shortfall(nodes[0]); !strings.HasPrefix(got, want) || (got == "") != (want == "") {
			t.Errorf("%v: got %q, want %q", capacity, got, want)
		}
	}
}
