package engine

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall/landfall/harness/scenario"
)

// needsFreshDiscovery reports whether the steps apply a CRD, and an admission policy that may read its scope or schema.
func needsFreshDiscovery(steps []scenario.Step) bool {
	var defines, reads bool
	for _, step := range steps {
		apply, _ := step.Action.(scenario.Apply)
		for _, object := range apply.Objects {
			_, parameters, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "paramKind")
			defines = defines || object.GetKind() == "CustomResourceDefinition"
			reads = reads || parameters || object.GetKind() == "MutatingAdmissionPolicy"
		}
	}
	return defines && reads
}
