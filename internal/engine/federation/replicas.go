package federation

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters"
)

// customReplicas reads the replicas of a copy whose interpreter alone knows their field. That is the
// field in which the original has what Karmada divided. Karmada's decision would not do: it reaches the
// copy only if the interpreter can revise it, and an override may change it.
func customReplicas(h Holding, scheduled clusters.Split) *int {
	share, total := int64(scheduled[h.Member]), int64(0)
	for _, replicas := range scheduled {
		total += int64(replicas)
	}
	if share == 0 {
		return nil
	}
	var changed, unchanged []int64
	compare(specOf(h.Original), specOf(h.Object), func(original, copied int64) {
		switch {
		case original != total && original != share:
		case original != copied:
			changed = append(changed, copied)
		default:
			unchanged = append(unchanged, copied)
		}
	})
	for _, counts := range [][]int64{changed, unchanged} {
		if slices.Contains(counts, share) {
			return new(int(share))
		}
		if len(counts) > 0 {
			return new(int(counts[0]))
		}
	}
	return nil
}

func specOf(object metav1.Object) any {
	custom, ok := object.(*unstructured.Unstructured)
	if !ok {
		return nil
	}
	return custom.Object["spec"]
}

// compare visits each whole number that both values have in the same place.
func compare(a, b any, visit func(a, b int64)) {
	switch a := a.(type) {
	case int64:
		if b, ok := b.(int64); ok {
			visit(a, b)
		}
	case map[string]any:
		b, _ := b.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(a)) {
			compare(a[key], b[key], visit)
		}
	case []any:
		b, _ := b.([]any)
		for i := range min(len(a), len(b)) {
			compare(a[i], b[i], visit)
		}
	}
}
