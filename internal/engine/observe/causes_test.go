package observe

import (
	"fmt"
	"testing"
)

func TestCausesInEachVersionsWording(t *testing.T) {
	for reasons, want := range map[string]string{
		"1 node(s) had untolerated taint {volume: x}, 2 Insufficient attachable-volumes.":        "[taint resources]",
		"1 node(s) had untolerated taint(s), 1 node(s) were unschedulable.":                      "[cordoned taint]",
		"2 node(s) didn't match PersistentVolume's node affinity.":                               "[volume]",
		"2 node(s) had volume node affinity conflict.":                                           "[volume]",
		`persistentvolumeclaim "data" not found.`:                                                "[volume]",
		"1 Too many pods, 4 node(s) didn't satisfy plugin(s) [NodeAffinity].":                    "[nodeAffinity resources]",
		"1 node(s) didn't satisfy existing pods anti-affinity rules.":                            "[podAntiAffinity]",
		"1 node(s) didn't match pod affinity rules.":                                             "[podAffinity]",
		"1 node(s) didn't match pod topology spread constraints (missing required label).":       "[topologySpread]",
		"1 node(s) didn't have free ports for the requested pod ports.":                          "[ports]",
		"1 node(s) didn't match Pod's node affinity/selector. preemption: 0/1: Insufficient cpu": "[nodeAffinity]",
		"1 something new.": "[]",
	} {
		if got := fmt.Sprint(causesIn("0/5 nodes are available: " + reasons)); got != want {
			t.Errorf("%s: want %s, got %s", reasons, want, got)
		}
	}
}
