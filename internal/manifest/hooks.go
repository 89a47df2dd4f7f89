package manifest

import (
	"slices"
	"strings"

	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// IsHook reports whether the object is a Helm hook, from a chart or from the output of helm template.
func (o Object) IsHook() bool { return len(o.words(release.HookAnnotation)) > 0 }

// MarksHook is [Object.IsHook] for the annotations of a stored object.
func MarksHook(annotations map[string]string) bool { return annotations[release.HookAnnotation] != "" }

// GoesOnSuccess reports whether Helm deletes the hook once it and those beside it have finished.
func (o Object) GoesOnSuccess() bool {
	return o.GetKind() != definitionKind && slices.Contains(o.words(release.HookDeleteAnnotation), release.HookSucceeded.String())
}

func (o Object) runsAtInstall() bool {
	events := o.words(release.HookAnnotation)
	// Helm 2 had a hook for CRDs, which old manifests still carry.
	return slices.ContainsFunc(events, func(event string) bool { return strings.HasSuffix(event, "-install") })
}

// words splits an annotation that is a list.
func (o Object) words(annotation string) []string {
	text, _, _ := unstructured.NestedString(o.Object, "metadata", "annotations", annotation)
	return strings.Fields(strings.ReplaceAll(strings.ToLower(text), ",", " "))
}
