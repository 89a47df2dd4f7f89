package suites_test

import (
	. "github.com/onsi/ginkgo/v2" //nolint:revive,staticcheck // Ginkgo is made to be dot-imported.
	. "github.com/onsi/gomega"    //nolint:revive,staticcheck // So is Gomega.
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/topologies"
	"github.com/landfall/landfall/harness"
	. "github.com/landfall/landfall/harness/matchers" //nolint:revive,staticcheck // They read as Gomega's own.
	"github.com/landfall/landfall/harness/result"
)

var _ = Describe("Written in Go", Label("go"), func() {
	DescribeTable("one replica a node leaves the rest waiting", Label("area:scheduling"),
		func(ctx SpecContext, nodes int) {
			env := suite.Environment(ctx, topologies.Flat(nodes))
			Expect(env.After(ctx, harness.Apply("../fixtures/pod-affinity/one-per-host.yaml"))).To(
				HavePods("deployment/web").Running(nodes).Pending(5-nodes).
					Because(result.CausePodAntiAffinity).
					SpreadBy(corev1.LabelHostname, MaxPerDomain(1)))
		},
		Entry("on two nodes", 2),
		Entry("on four nodes", 4),
	)

	It("sees what client-go does", Label("area:scheduling"), func(ctx SpecContext) {
		env := suite.Environment(ctx, topologies.Flat(2))
		Expect(env.Do(ctx, harness.Apply("../fixtures/workloads/statefulset.yaml"))).To(Succeed())
		Expect(env).To(HavePods("statefulset/db").Running(2).Pending(1))

		config, err := env.RESTConfig(clusters.ControlPlane)
		Expect(err).NotTo(HaveOccurred())
		pods := kubernetes.NewForConfigOrDie(config).CoreV1().Pods("default")
		Expect(pods.Delete(ctx, "db-0", metav1.DeleteOptions{})).To(Succeed())
		Expect(env).To(HavePods("statefulset/db").Running(2).Pending(1).Evicted(1))
	})

	It("denies a Pod past the quota", Label("area:scheduling"), func(ctx SpecContext) {
		env := suite.Environment(ctx, topologies.Flat(1))
		Expect(env.Do(ctx, harness.Apply("../fixtures/workloads/quota.yaml", "../fixtures/workloads/web.yaml"))).To(Succeed())

		extra := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "extra"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "registry.k8s.io/pause:3.10"}}},
		}
		Expect(env.After(ctx, harness.ApplyObjects(extra))).To(HaveDenied("pod/extra").ByPolicy("small"))
	})

	It("propagates to the production members", Label("area:karmada"), func(ctx SpecContext) {
		env := suite.Environment(ctx, topologies.Fleet(1))
		policy := &unstructured.Unstructured{}
		Expect(policy.UnmarshalJSON([]byte(`{
			"apiVersion": "policy.karmada.io/v1alpha1", "kind": "PropagationPolicy", "metadata": {"name": "prod"},
			"spec": {
				"resourceSelectors": [{"apiVersion": "apps/v1", "kind": "Deployment"}],
				"placement": {"clusterAffinity": {"labelSelector": {"matchLabels": {"env": "prod"}}}}
			}}`))).To(Succeed())
		Expect(env.Do(ctx, harness.ApplyObjects(policy), harness.Apply("../fixtures/workloads/web.yaml"))).To(Succeed())

		Expect(env).To(HavePropagated("deployment/web").To("east", "west").ByPolicy("prod"))
		Expect(env).To(InCluster("east", HavePods("deployment/web").Running(3)))
	})
})
