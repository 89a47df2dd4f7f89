package federation

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/clusters"
)

func TestCustomReplicasAreThoseOfTheCopy(t *testing.T) {
	herd := func(size int64) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"age": int64(6), "size": size}}}
	}
	// Divided, left whole for want of a reviser, and overridden.
	for _, size := range []int64{4, 6, 1} {
		got := customReplicas(Holding{Member: "east", Original: herd(6), Object: herd(size)}, clusters.Split{"east": 4, "west": 2})
		if got == nil || *got != int(size) {
			t.Errorf("a copy of size %d is read as %v", size, got)
		}
	}
	if got := customReplicas(Holding{Member: "east", Original: herd(6), Object: herd(6)}, clusters.Split{"east": 0}); got != nil {
		t.Errorf("with no interpreter, got %d", *got)
	}
}
