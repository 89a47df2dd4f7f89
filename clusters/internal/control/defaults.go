package control

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// ServiceRange is kubeadm's and Karmada's. kind's own is narrower.
const ServiceRange = "10.96.0.0/12"

// These are kubeadm's controllers, less those that act on the wall clock, on machines or on
// certificates. Naming what is left out lets a feature gate or a later version bring its own.
const workloadControllers = "*,-horizontal-pod-autoscaler-controller,-cronjob-controller,-pod-garbage-collector-controller," +
	"-legacy-serviceaccount-token-cleaner-controller,-ttl-controller,-node-ipam-controller," +
	"-persistentvolume-attach-detach-controller,-persistentvolume-expander-controller,-validatingadmissionpolicy-status-controller," +
	"-certificatesigningrequest-signing-controller,-certificatesigningrequest-approving-controller," +
	"-certificatesigningrequest-cleaner-controller"

// These are the ones in Karmada's manifest, less those for certificates and bootstrap tokens.
const karmadaControllers = "namespace,garbagecollector,serviceaccount-token,ttl-after-finished,clusterrole-aggregation"

// gatedAPIs are the APIs that a feature gate needs and does not turn on, from one minor version to another.
var gatedAPIs = []struct {
	gate        string
	first, last int
	api         string
}{
	{"ClusterTrustBundle", 29, 32, "certificates.k8s.io/v1alpha1"},
	{"ClusterTrustBundle", 33, 36, "certificates.k8s.io/v1beta1"},
	{"CoordinatedLeaderElection", 31, 31, "coordination.k8s.io/v1alpha1"},
	{"CoordinatedLeaderElection", 32, 32, "coordination.k8s.io/v1alpha2"},
	{"CoordinatedLeaderElection", 33, 36, "coordination.k8s.io/v1beta1"},
	{"DRADeviceTaints", 33, 34, "resource.k8s.io/v1alpha3"},
	{"DRADeviceTaintRules", 35, 35, "resource.k8s.io/v1alpha3"},
	{"DRADeviceTaintRules", 36, 36, "resource.k8s.io/v1beta2"},
	{"DRAResourcePoolStatus", 36, 36, "resource.k8s.io/v1alpha3"},
	{"DynamicResourceAllocation", 29, 30, "resource.k8s.io/v1alpha2"},
	{"DynamicResourceAllocation", 31, 31, "resource.k8s.io/v1alpha3"},
	{"DynamicResourceAllocation", 32, 33, "resource.k8s.io/v1beta1"},
	{"DynamicResourceAllocation", 33, 33, "resource.k8s.io/v1beta2"},
	{"GenericWorkload", 35, 35, "scheduling.k8s.io/v1alpha1"},
	{"GenericWorkload", 36, 36, "scheduling.k8s.io/v1alpha2"},
	{"MultiCIDRServiceAllocator", 29, 30, "networking.k8s.io/v1alpha1"},
	{"MultiCIDRServiceAllocator", 31, 32, "networking.k8s.io/v1beta1"},
	{"MutatingAdmissionPolicy", 32, 33, "admissionregistration.k8s.io/v1alpha1"},
	{"MutatingAdmissionPolicy", 34, 35, "admissionregistration.k8s.io/v1beta1"},
	{"PodCertificateRequest", 34, 34, "certificates.k8s.io/v1alpha1"},
	{"PodCertificateRequest", 35, 36, "certificates.k8s.io/v1beta1"},
	{"StorageVersionAPI", 29, 36, "internal.apiserver.k8s.io/v1alpha1"},
	{"StorageVersionMigrator", 30, 34, "storagemigration.k8s.io/v1alpha1"},
	{"StorageVersionMigrator", 35, 36, "storagemigration.k8s.io/v1beta1"},
	{"ValidatingAdmissionPolicy", 29, 29, "admissionregistration.k8s.io/v1beta1"},
	{"VolumeAttributesClass", 29, 30, "storage.k8s.io/v1alpha1"},
	{"VolumeAttributesClass", 31, 33, "storage.k8s.io/v1beta1"},
}

// SettingsArgs are the flags by which an API server of a minor version follows the topology.
func (p Plan) SettingsArgs(minor int) (args []string) {
	gates, apis := p.Kubernetes.FeatureGates, map[string]bool{}
	for _, gated := range gatedAPIs {
		on, set := gates[gated.gate]
		if (on || !set && (gates["AllAlpha"] || gates["AllBeta"] && strings.Contains(gated.api, "beta"))) && gated.first <= minor && minor <= gated.last {
			apis[gated.api] = true
		}
	}
	maps.Copy(apis, p.Kubernetes.RuntimeConfig)
	if len(apis) > 0 {
		args = append(args, "--runtime-config="+switches(apis))
	}
	if p.Karmada {
		return args
	}
	args = append(args, "--enable-admission-plugins=NodeRestriction")
	for _, plugin := range slices.Sorted(maps.Keys(p.Kubernetes.AdmissionPlugins)) {
		if p.Kubernetes.AdmissionPlugins[plugin] {
			args = append(args, "--enable-admission-plugins="+plugin)
		} else {
			args = append(args, "--disable-admission-plugins="+plugin)
		}
	}
	return args
}

// awaitControllers waits for the controller manager to bring something about. A policy may refuse
// it that, so the wait also ends when it has nothing left to do.
func (c *Cluster) awaitControllers(ctx context.Context, done func() bool) error {
	manager := c.Program(components.KubeControllerManager)
	return Poll(ctx, Wait{Component: manager.Name, Reason: atWork}, func() (bool, error) {
		if done() {
			return true, nil
		}
		if err := cmp.Or(CatchUp(ctx, manager), manager.AwaitSleep(ctx), c.Journal.Sync(ctx)); err != nil || done() {
			return true, err
		}
		told := manager.Told()
		_, busy := manager.Work(ctx)
		return busy == nil && manager.Told() == told, nil
	})
}

// awaitRootCAs waits for the ConfigMap that every namespace is given, since a quota counts it.
func (c *Cluster) awaitRootCAs(ctx context.Context, _ int) error {
	return c.awaitControllers(ctx, func() bool {
		return c.Plan.Karmada || !slices.ContainsFunc(journal.List[*corev1.Namespace](c.Journal, journal.Namespaces), func(n *corev1.Namespace) bool {
			return n.DeletionTimestamp == nil && c.Journal.Entry(journal.Resource("configmaps").Key(n.Name, "kube-root-ca.crt")) == nil
		})
	})
}
