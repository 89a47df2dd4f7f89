// Package operators tells which objects would have Pods if their controller were running.
package operators

import (
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/landfall/landfall/harness/result"
)

// Kind is what a CRD says of a custom kind.
type Kind struct {
	schema.GroupKind
	Plural string
	// placesPods is set if its objects can be scaled, or can say where Pods go.
	placesPods bool
}

// KindOf reads a CRD.
func KindOf(definition *unstructured.Unstructured) Kind {
	text := func(path ...string) string {
		value, _ := at(definition.Object, path...).(string)
		return value
	}
	kind := Kind{
		GroupKind: schema.GroupKind{Group: text("spec", "group"), Kind: text("spec", "names", "kind")}, Plural: text("spec", "names", "plural"),
	}
	versions, _ := at(definition.Object, "spec", "versions").([]any)
	kind.placesPods = slices.ContainsFunc(versions, func(version any) bool {
		spec := at(version, "schema", "openAPIV3Schema", "properties", "spec")
		return at(version, "subresources", "scale") != nil || allowsPodFields(spec, schemaDepth)
	})
	return kind
}

func at(value any, path ...string) any {
	for _, key := range path {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

// schemaDepth keeps out kinds that only have a helper Pod among their options, as a certificate issuer has.
const schemaDepth = 2

func allowsPodFields(schema any, depth int) bool {
	properties, _ := at(schema, "properties").(map[string]any)
	for name, property := range properties {
		if slices.Contains([]string{"containers", "podTemplate", "affinity", "replicas"}, name) || depth > 1 && allowsPodFields(property, depth-1) {
			return true
		}
	}
	return false
}

// installers make workloads from a source that they name, and so have no field of a Pod's.
var installers = []string{
	"HelmRelease.helm.toolkit.fluxcd.io", "Kustomization.kustomize.toolkit.fluxcd.io", "HelmChart.helm.cattle.io",
	"Application.argoproj.io", "ApplicationSet.argoproj.io", "Workflow.argoproj.io", "CronWorkflow.argoproj.io",
	"Subscription.operators.coreos.com", "ClusterExtension.olm.operatorframework.io", "App.kappctrl.k14s.io",
	"PackageInstall.packaging.carvel.dev", "GitRepo.fleet.cattle.io", "Bundle.fleet.cattle.io", "Release.helm.crossplane.io",
	"Provider.pkg.crossplane.io", "Function.pkg.crossplane.io", "PipelineRun.tekton.dev", "TaskRun.tekton.dev",
	"ScaledObject.keda.sh", "InferenceService.serving.kserve.io", "IstioOperator.install.istio.io", "Installation.operator.tigera.io",
	"Prometheus.monitoring.coreos.com", "Alertmanager.monitoring.coreos.com",
}

// describers speak of Pods that others make.
var describers = []string{"kyverno.io", "karmada.io", "gatekeeper.sh", "autoscaling.k8s.io", "karpenter.sh", "cert-manager.io"}

var podFields = []string{
	"replicas", "replicaCount", "instances", "size", "count", "containers", "image", "imageName", "podTemplate", "podSpec", "jobTemplate",
	"tolerations", "affinity", "nodeSets", "chart",
}

// WouldMakePods is a guess, from the kind and from the object's fields.
func (k Kind) WouldMakePods(object *unstructured.Unstructured) bool {
	if slices.ContainsFunc(describers, func(group string) bool { return strings.HasSuffix(k.Group, group) }) {
		return false
	}
	return k.placesPods || slices.Contains(installers, k.String()) || hasPodFields(object.Object["spec"])
}

func hasPodFields(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, hasPodFields)
	case map[string]any:
		for name, inner := range value {
			asksForRoom := name == "resources" && (at(inner, "requests") != nil || at(inner, "limits") != nil)
			selects := name == "matchLabels" || name == "labels" || name == "selector"
			if asksForRoom || slices.Contains(podFields, name) || !selects && hasPodFields(inner) {
				return true
			}
		}
	}
	return false
}

// NotPlaced is the entry for one of the kind's objects.
func (k Kind) NotPlaced(object *unstructured.Unstructured) result.NotPlaced {
	return result.NotPlaced{
		Object: result.ObjectID{Group: k.Group, Kind: k.Kind, Namespace: object.GetNamespace(), Name: object.GetName()},
		Reason: fmt.Sprintf("the controller of %s is not running, so its Pods are neither placed nor counted", k.Group),
	}
}

// IdleWorkloads lists the built-in workloads that no running controller makes Pods for.
func IdleWorkloads(workloads []metav1.Object) []result.NotPlaced {
	var idle []result.NotPlaced
	for _, object := range workloads {
		id := result.ObjectID{Group: batchv1.GroupName, Namespace: object.GetNamespace(), Name: object.GetName()}
		switch w := object.(type) {
		case *batchv1.CronJob:
			if !ptr.Deref(w.Spec.Suspend, false) {
				id.Kind = "CronJob"
				idle = append(idle, result.NotPlaced{Object: id, Reason: "a CronJob starts no Job here; apply a Job to see where its Pods land"})
			}
		case *batchv1.Job:
			manager := ptr.Deref(w.Spec.ManagedBy, batchv1.JobControllerName)
			if manager != batchv1.JobControllerName {
				id.Kind = "Job"
				idle = append(idle, result.NotPlaced{Object: id, Reason: "it is managed by " + manager + ", which is not running"})
			}
		}
	}
	return idle
}
