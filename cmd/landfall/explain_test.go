package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestExplainOpensWithItsTable(t *testing.T) {
	d := newDesk(t)
	fine := d.run(0, "explain web.yaml --topology nodes.yaml")
	d.Expect(squeezed(fine)).To(HavePrefix("Workload Wanted Running Zones What stops it deployment/web 3 3 - - Capacity"))
	d.Expect(fine).To(And(ContainSubstring("1 workload, nothing wrong"), Not(ContainSubstring("nodeAffinity"))))

	d.edit("web.yaml", "replicas: 3", "replicas: 4")
	d.edit("web.yaml", "image: nginx:1.29", "image: nginx:1.29\n          resources: {requests: {cpu: 500m, memory: 1Gi}}")
	stopped := d.run(0, "explain web.yaml --topology nodes.yaml --report why.json")
	d.Expect(squeezed(stopped)).To(And(
		MatchRegexp(`deployment/web 4 3 - Pending: .*podAntiAffinity Capacity`),
		ContainSubstring("fast 3 1.5 / 10.5 3Gi / 45Gi 3 / 327 slow 1 0 / 4")))
	d.Expect(stopped).To(And(MatchRegexp(`slow .*nodeAffinity`), MatchRegexp(`fast-1.*podAntiAffinity`),
		Not(ContainSubstring("NodeResourcesFit"))))
	d.Expect(d.run(0, "explain web.yaml --topology nodes.yaml -v")).To(ContainSubstring("NodeResourcesFit"))
	d.Expect(d.read("why.json")).To(ContainSubstring(`"scores"`))
	d.Expect(d.run(2, "explain web.yaml --topology web.yaml")).To(ContainSubstring("expected kind Topology"))
}

const auditPolicies = `apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: needs-owner}
spec:
  rules:
    - name: owner
      match: {any: [{resources: {kinds: [Pod], namespaces: [default]}}]}
      validate: {message: give an owner, pattern: {metadata: {labels: {owner: "?*"}}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: few}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [statefulsets]}]}
  validations: [{expression: "object.spec.replicas < 2", message: too many}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: few}
spec: {policyName: few, validationActions: [Audit]}
---
{apiVersion: v1, kind: Namespace, metadata: {name: strict, labels: {pod-security.kubernetes.io/audit: restricted}}}
`

func manifestOf(kind, namespace, name, spec, podSpec string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: %s}, spec: {%s selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {%[5]s containers: [{name: c, image: c}]}}}}
`, kind, name, namespace, spec, podSpec)
}

func TestExplainShowsAuditViolationsAndCanEnforceThem(t *testing.T) {
	d := newDesk(t)
	d.write("policies.yaml", auditPolicies)
	d.write("app.yaml", manifestOf("Deployment", "default", "a", "replicas: 2,", "")+manifestOf("Deployment", "default", "b", "", "")+
		manifestOf("StatefulSet", "other", "db", "replicas: 2,", "")+manifestOf("Deployment", "strict", "root", "", ""))
	audited := squeezed(d.run(0, "explain policies.yaml app.yaml --report a.md"))
	d.Expect(audited).To(And(
		ContainSubstring("Policy Audit violations needs-owner 2 PodSecurity 1 few 1"), ContainSubstring("same cause: 1 more: deployment/b"),
		ContainSubstring("4 workloads, 4 policy violations")))
	d.Expect(d.read("a.md")).To(And(HavePrefix("## ⚠️"), ContainSubstring("give an owner"), ContainSubstring("too many")))

	enforced := squeezed(d.run(0, "explain policies.yaml app.yaml --enforce --report e.md --report e.html"))
	for _, row := range []string{
		"deployment/a 2 0 - denied by needs-owner", "other/statefulset/db 2 0 - denied by few",
		"strict/deployment/root 1 0 - Pods denied by PodSecurity",
	} {
		d.Expect(enforced).To(ContainSubstring(row))
		_, why, _ := strings.Cut(row, " - ")
		d.Expect([]string{d.read("e.md"), d.read("e.html")}).To(HaveEach(And(ContainSubstring(why), Not(ContainSubstring("1 passed")))))
	}
}

func TestExplainGivesADaemonSetOnlyItsOwnCauses(t *testing.T) {
	d := newDesk(t)
	d.write("nodes.yaml", `{apiVersion: landfall.test/v1, kind: Topology, nodes: [
  {name: open, labels: {os: new}}, {name: closed, labels: {os: new}, taints: ["team=x:NoSchedule"]}, {name: old}]}`)
	const affinity = `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
  {matchExpressions: [{key: os, operator: Exists}]}]}}},`
	d.write("app.yaml", manifestOf("DaemonSet", "default", "agent", "", affinity)+
		manifestOf("DaemonSet", "default", "lost", "", "nodeSelector: {gpu: any},"))
	d.Expect(d.run(0, "explain app.yaml --topology nodes.yaml -v")).To(And(
		MatchRegexp(`closed .*ruled out: taint\n`), MatchRegexp(`old .*ruled out: nodeAffinity\n`),
		MatchRegexp(`daemonset/lost .*no node suits it`)))
}

func TestAPassSaysWhatNoExpectationNames(t *testing.T) {
	d := newDesk(t)
	d.write("more.yaml", manifestOf("Deployment", "default", "stuck", "", "nodeSelector: {gpu: any},")+
		"---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: none, namespace: kube-public}, spec: {hard: {pods: 0}}}\n"+
		manifestOf("Deployment", "kube-public", "shut", "", ""))
	const head = "{apiVersion: landfall.test/v1, kind: Scenario, name: s, topology: nodes.yaml, " +
		"steps: [{apply: [web.yaml, more.yaml], expect: ["
	d.write("s.scenario.yaml", head+"{pods: deployment/web}]}]}")
	d.Expect(d.run(0, "test s.scenario.yaml")).To(And(
		ContainSubstring("warning: 1 Pod Pending (deployment/stuck)"), ContainSubstring("kube-public/deployment/shut: its Pods are refused"),
		ContainSubstring("1 with Pods that do not run")))

	d.write("s.scenario.yaml", head+`{pods: deployment/stuck, running: 0, pending: 1},
  {pods: kube-public/deployment/shut, running: 0, refused: quota}]}]}`)
	d.Expect(d.run(0, "test s.scenario.yaml --report r.html")).NotTo(Or(ContainSubstring("warning"), ContainSubstring("do not run")))
	d.Expect(d.read("r.html")).To(And(ContainSubstring("exceeded quota"), ContainSubstring("(running: 0; refused: /quota/)")))
	d.Expect(d.read("r.html")).To(And(ContainSubstring("ruled out: nodeAffinity"), Not(ContainSubstring("not gathered"))))
}

// byChance has a Pod that may take either node, and then one that fits only if it took the first.
func byChance(d desk) {
	d.write("nodes.yaml", `{apiVersion: landfall.test/v1, kind: Topology, nodes: [{name: a}, {name: b, labels: {disk: ssd}}]}`)
	apps := manifestOf("Deployment", "default", "any", "", "") + manifestOf("Deployment", "default", "picky", "", "nodeSelector: {disk: ssd},")
	d.write("app.yaml", strings.ReplaceAll(apps, "image: c", "image: c, resources: {requests: {cpu: 3}}"))
}

func TestWhatGoesWrongInOnlySomeOutcomesIsShown(t *testing.T) {
	d := newDesk(t)
	byChance(d)
	d.Expect(squeezed(d.run(0, "explain app.yaml --topology nodes.yaml"))).To(And(
		ContainSubstring("deployment/picky 1 0 to 1 - in some outcomes, Pending:"), MatchRegexp(`when: any\S* went to b`),
		ContainSubstring("(proved in 2 outcomes)")))
	d.write("s.scenario.yaml", `{apiVersion: landfall.test/v1, kind: Scenario, name: s, topology: nodes.yaml, steps: [
  {apply: [app.yaml], expect: [{pods: deployment/any}]}]}`)
	d.Expect(d.run(0, "test s.scenario.yaml")).To(ContainSubstring("warning: 1 Pod Pending (deployment/picky)"))
}

func TestExplainTakesPoliciesHooksAndOperatorsOfAChart(t *testing.T) {
	d := newDesk(t)
	d.Expect(os.MkdirAll("shop/templates", 0o750)).To(Succeed())
	d.write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	d.write("shop/templates/all.yaml", `{apiVersion: v1, kind: Namespace,
  metadata: {name: strict, labels: {pod-security.kubernetes.io/warn: restricted}}}
---
{apiVersion: batch/v1, kind: Job,
  metadata: {name: migrate, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}}}
---
{apiVersion: example.test/v1, kind: Database, metadata: {name: big}, spec: {replicas: 3}}
`+manifestOf("Deployment", "strict", "root", "", ""))
	got := squeezed(d.run(0, "explain shop --enforce"))
	d.Expect(got).To(And(
		ContainSubstring("strict/deployment/root 1 0 - Pods denied by PodSecurity"), ContainSubstring("database/big ? 0 - not placed"),
		ContainSubstring("assumed: kinds"), ContainSubstring("2 not running in full")))
}

func TestAControllersRefusedRequestIsShown(t *testing.T) {
	d := newDesk(t)
	d.write("policy.yaml", `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-binding}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]}
  validations: [{expression: "false", message: stay put}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-binding}
spec: {policyName: no-binding, validationActions: [Deny]}
`+manifestOf("Deployment", "default", "api", "", ""))
	d.Expect(d.run(0, "explain policy.yaml --outcomes 1")).To(And(
		ContainSubstring("may not create pods/binding: denied by no-binding"), ContainSubstring("stay put"),
		ContainSubstring("1 not running in full")))
	const head = "{apiVersion: landfall.test/v1, kind: Scenario, name: s, topology: {nodes: [{name: a}]}, " +
		"steps: [{apply: [policy.yaml], expect: ["
	d.write("s.scenario.yaml", head+"{object: deployment/api, matches: {kind: Deployment}}]}]}")
	d.Expect(d.run(0, "test s.scenario.yaml")).To(MatchRegexp(`warning: deployment/api: \S+ may not create pods/binding`))
	d.write("s.scenario.yaml", head+"{pods: deployment/api, running: 0, pending: {min: 0}, refused: stay put}]}]}")
	d.Expect(d.run(0, "test s.scenario.yaml")).NotTo(ContainSubstring("warning"))
}
