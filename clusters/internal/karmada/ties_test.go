package karmada

import (
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/landfall/landfall/clusters"
)

func spreading(replicas int, fields ...string) *binding {
	b := &binding{}
	b.Spec.Replicas, b.Spec.Placement = replicas, &placement{}
	for _, field := range fields {
		b.Spec.Placement.SpreadConstraints = append(b.Spec.Placement.SpreadConstraints, spreadConstraint{field})
	}
	return b
}

func TestTies(t *testing.T) {
	type counts = map[string]int
	regions := map[string]string{"a": "us", "b": "us", "c": "eu", "d": "ap"}
	first := decision{scores: counts{"a": 0, "b": 0}, room: counts{"a": 5, "b": 5}, result: clusters.Split{"a": 1}}
	for name, c := range map[string]struct {
		binding   *binding
		decisions []decision
		want      []clusters.Split
	}{
		"equal members": {spreading(1, "cluster"), []decision{first}, []clusters.Split{{"b": 1}}},
		"more room is no luck": {spreading(1, "cluster"), []decision{
			{scores: first.scores, room: counts{"a": 6, "b": 5}, result: first.result},
		}, nil},
		"luck lives on in a score": {spreading(2, "cluster"), []decision{
			first, {scores: counts{"a": 100, "b": 0}, room: counts{"a": 4, "b": 5}, result: clusters.Split{"a": 2}},
		}, []clusters.Split{{"b": 2}}},
		"luck ends when the other no longer fits": {spreading(1, "cluster"), []decision{
			first, {scores: counts{"a": 100}, room: counts{"a": 4}, result: first.result},
		}, nil},
		"regions tie whatever their spare room": {spreading(1, "region", "cluster"), []decision{
			{scores: counts{"c": 0, "d": 0}, room: counts{"c": 9, "d": 3}, result: clusters.Split{"d": 1}},
		}, []clusters.Split{{"c": 1}}},
		"a swap never empties a region": {spreading(1, "region", "cluster"), []decision{
			{scores: counts{"a": 0, "b": 0, "c": 0}, room: counts{"a": 5, "b": 5, "c": 5}, result: clusters.Split{"a": 1, "c": 1}},
		}, []clusters.Split{{"b": 1, "c": 1}}},
	} {
		t.Run(name, func(t *testing.T) {
			var h history
			for _, d := range c.decisions {
				h.record(d, c.binding, regions)
			}
			if difference := cmp.Diff(c.want, h.alternatives(h.result)); difference != "" {
				t.Error(difference)
			}
		})
	}
}

// Whichever probe the real binding agrees with, the other is its one alternative.
func TestProbesGiveEachOther(t *testing.T) {
	splits := rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.IntRange(1, 4), 1, 3)
	for seed := range 200 {
		probes := [2]clusters.Split{splits.Example(2 * seed), splits.Example(2*seed + 1)}
		for i, actual := range probes {
			h := history{result: actual}
			h.compare(probes[0], probes[1])
			var want []clusters.Split
			if !maps.Equal(probes[0], probes[1]) {
				want = append(want, probes[1-i])
			}
			if difference := cmp.Diff(want, h.alternatives(actual)); difference != "" {
				t.Fatalf("%v of %v: %s", actual, probes, difference)
			}
		}
	}
}
