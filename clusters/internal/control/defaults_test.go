package control

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/internal/journal/journaltest"
	"github.com/landfall/landfall/clusters/internal/process"
)

func TestOnlyAStepsOwnRequestIsLetThrough(t *testing.T) {
	g := gomega.NewWithT(t)
	var c *Cluster
	ask := func(user, verb, group, version, resource string) bool {
		return c.Run.steps.allows(authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: verb, Group: group, Version: version, Resource: resource,
		}})
	}
	var answers []bool
	c = standIn(t, func(http.ResponseWriter, *http.Request) {
		answers = []bool{
			ask("jane", "create", rbacv1.GroupName, "v1", "rolebindings"),
			ask("jane", "bind", rbacv1.GroupName, "*", "clusterroles"),
			// The rest are what a policy would ask.
			ask("jane", "bind", rbacv1.GroupName, "*", "clusterroles"),
			ask("jane", "create", rbacv1.GroupName, "*", "rolebindings"),
			ask("jane", "escalate", rbacv1.GroupName, "*", "roles"),
			ask("jane", "delete", rbacv1.GroupName, "v1", "rolebindings"),
			ask("jane", "get", "", "v1", "secrets"),
			ask("john", "create", rbacv1.GroupName, "v1", "rolebindings"),
		}
	})
	config := c.StepConfig()
	config.Impersonate.UserName = "jane"
	client, err := rest.HTTPClientFor(config)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	response, err := client.Post(config.Host+"/apis/rbac.authorization.k8s.io/v1/namespaces/a/rolebindings", "", nil)
	g.Expect(errors.Join(err, response.Body.Close())).To(gomega.Succeed())
	g.Expect(answers).To(gomega.Equal([]bool{true, true, false, false, false, false, false, false}))
	g.Expect(ask("jane", "create", rbacv1.GroupName, "v1", "rolebindings")).To(gomega.BeFalse(), "once it has been answered")
}

func TestReplicaSetsOfOneSecondGetAnOrder(t *testing.T) {
	g, c := gomega.NewWithT(t), standIn(t, nil)
	// A time to come is "this second" however slowly the test runs.
	now := time.Now().Add(time.Hour).Truncate(time.Second)
	set := func(name string, age time.Duration) *appsv1.ReplicaSet {
		return &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{
			Name: name, UID: types.UID(name), CreationTimestamp: metav1.NewTime(now.Add(-age)),
			OwnerReferences: []metav1.OwnerReference{{UID: "web", Controller: new(true)}},
		}}
	}
	journaltest.Store(t, c.Journal, journal.ReplicaSets, set("first", time.Second))
	journaltest.Store(t, c.Journal, journal.ReplicaSets, set("second", 0))
	g.Expect(c.ageSiblings(t.Context(), set("third", 0))).To(gomega.Succeed())
	for name, age := range map[types.UID]time.Duration{"first": 2 * time.Second, "second": time.Second} {
		g.Expect(now.Sub(c.Journal.ByUID(name).Object().GetCreationTimestamp().Time)).To(gomega.Equal(age))
	}
}

func TestAGateBringsTheAPIOfItsVersion(t *testing.T) {
	g := gomega.NewWithT(t)
	plan := Plan{Karmada: true, Kubernetes: clusters.Kubernetes{FeatureGates: map[string]bool{"MutatingAdmissionPolicy": true, "GenericWorkload": false}}}
	g.Expect(plan.SettingsArgs(33)).To(gomega.ConsistOf("--runtime-config=admissionregistration.k8s.io/v1alpha1=true"))
	g.Expect(plan.SettingsArgs(36)).To(gomega.BeEmpty())
	plan.Kubernetes.RuntimeConfig = map[string]bool{"admissionregistration.k8s.io/v1beta1": false}
	g.Expect(plan.SettingsArgs(35)).To(gomega.ConsistOf("--runtime-config=admissionregistration.k8s.io/v1beta1=false"))
}

func TestFlagsAreFoundInEitherKindOfHelp(t *testing.T) {
	const help = "  -enableReporting string\n    \tsee -other\n  -v, --v Level   number\n      --feature-gates mapStringBool\n  -dumpPayload\n"
	for name, want := range map[string]bool{
		"enableReporting": true, "v": true, "feature-gates": true, "dumpPayload": true, "other": false, "enable": false, "-feature-gates": false, ".*": false,
	} {
		if HasFlag(help, name) != want {
			t.Errorf("HasFlag is not %t for %q", want, name)
		}
	}
	flags := Flags{Path: "x.flags", Values: map[string]string{"kubeconfig": "mine"}, Reserved: regexp.MustCompile("kubeconfig")}
	gomega.NewWithT(t).Expect(flags.Check(nil)).To(gomega.MatchError(gomega.ContainSubstring(`x.flags: "kubeconfig" cannot be set`)))
}

func TestAProgramThatLacksWhatIsReliedOnIsRefused(t *testing.T) {
	g, c := gomega.NewWithT(t), standIn(t, nil)
	var err error
	c.Run.Store, err = components.Open(components.Options{Dir: t.TempDir()})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	program := filepath.Join(t.TempDir(), "program")
	p := &Program{cluster: c, Description: Description{Command: process.Command{Name: "it", Program: program}, ReliesOn: []string{"scores: %v"}}}
	g.Expect(os.WriteFile(program, []byte("scores: %v"), 0o600)).To(gomega.Succeed())
	g.Expect(p.verify()).To(gomega.Succeed())
	g.Expect(c.Run.Verify(program, "scores: %v", func() error { return errors.New("checked twice") })).To(gomega.Succeed())
	g.Expect(os.WriteFile(program, []byte("points are %v"), 0o600)).To(gomega.Succeed())
	for range 2 {
		_, err := c.Start(p.Description)
		g.Expect(err).To(gomega.BeAssignableToTypeOf(&clusters.ComponentError{}))
		g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring(`it has no "scores: %v"`)))
	}
}
