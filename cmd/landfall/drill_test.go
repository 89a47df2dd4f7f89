package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/reports"
)

const twoZones = `{apiVersion: landfall.test/v1, kind: Topology, nodes: [{name: pool, zones: [a, b], count: 1}]}`

func budgetOf(name, rule string) string {
	return fmt.Sprintf("---\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: %s}\nspec:\n"+
		"  selector: {matchLabels: {app: %[1]s}}\n  %s\n", name, rule)
}

func (d desk) findings(file string) map[string]result.Finding {
	d.t.Helper()
	run, err := reports.ReadJSON(file)
	d.Expect(err).To(Succeed())
	found := map[string]result.Finding{}
	for _, f := range run.Findings {
		found[f.Key()+" "+string(f.Severity)] = f
	}
	return found
}

func keysOf(findings map[string]result.Finding) (keys []string) {
	for key := range findings {
		keys = append(keys, key)
	}
	return keys
}

func TestDrillFindsEachSeverityAndSavesIt(t *testing.T) {
	d := newDesk(t)
	d.write("nodes.yaml", twoZones)
	d.write("app.yaml", budgetOf("tight", "minAvailable: 2")+
		manifestOf("Deployment", "default", "tight", "replicas: 2,", "")+manifestOf("StatefulSet", "default", "db", "", "")+
		strings.Replace(manifestOf("Deployment", "default", "big", "", ""), "image: c", "image: c, resources: {requests: {cpu: 3}}", 1)+
		"---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: big}, "+
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: big}, maxReplicas: 4}}\n")
	out := d.run(1, "drill app.yaml --topology nodes.yaml --outcomes 1 --save found --report r.json --report r.html --report r.xml --report r.md")
	d.Expect(squeezed(out)).To(ContainSubstring("Workload node zone upgrade rollout peak statefulset/db down down restart restart ok " +
		"deployment/tight ok ok blocked ok ok deployment/big restart restart restart ok degraded"))
	found := d.findings("r.json")
	d.Expect(found["upgrade:deployment/tight blocked"].Source).To(Equal(result.Position{File: "app.yaml", Line: 7}))
	d.Expect(found["peak:deployment/big degraded"].Remedy).To(Equal([]result.MoreNodes{{Pool: "pool", Zone: "a", Count: 2}}))
	d.Expect([]string{out, d.read("r.html"), d.read("r.xml"), d.read("r.md")}).To(HaveEach(ContainSubstring("replaces no Pod until it is gone")))
	d.Expect(d.read("r.html")).To(And(ContainSubstring("Before: running on pool-"), ContainSubstring("After: terminating on pool-")))

	d.Expect(d.run(1, "test found")).To(ContainSubstring(fmt.Sprintf("0 passed, %d failed", len(found))))
	d.edit("app.yaml", "minAvailable: 2", "minAvailable: 1")
	d.run(0, "test found --run upgrade-deployment-tight --outcomes 2")
	d.Expect(d.run(2, "drill app.yaml --save found")).To(ContainSubstring("not empty"))
}

func TestDrillTellsChanceFromCertainty(t *testing.T) {
	d := newDesk(t)
	d.write("nodes.yaml", `{apiVersion: landfall.test/v1, kind: Topology, nodes: [
  {name: a, labels: {topology.kubernetes.io/zone: a}}, {name: anywhere}]}`)
	// The scheduler spreads the Pods of a workload by default, and would prefer the node that has no zone.
	d.write("app.yaml", `{apiVersion: v1, kind: Pod, metadata: {name: db}, spec: {containers: [{name: c, image: c}]}}`)
	d.Expect(d.run(1, "drill app.yaml --topology nodes.yaml --only node,zone --report r.json")).To(ContainSubstring("(proved)"))
	found := d.findings("r.json")
	d.Expect(found["node:pod/db down"]).To(And(HaveField("Always", true), HaveField("Targets", []string{"a", "anywhere"})))
	d.Expect(found["zone:pod/db down"]).To(And(HaveField("Always", false), HaveField("Targets", []string{"a"})))
}

func TestDrillFailsOnWhatIsBrokenOrNotAccepted(t *testing.T) {
	d := newDesk(t)
	d.write("nodes.yaml", twoZones)
	d.write("app.yaml", manifestOf("Deployment", "default", "one", "", ""))
	const drill = "drill app.yaml --topology nodes.yaml --only node"
	d.Expect(d.run(1, drill+" --fail-on restart")).To(ContainSubstring("1 restart"))
	d.Expect(d.run(0, drill+" --fail-on restart --accept known.yaml --accept-all")).To(ContainSubstring("1 accepted"))

	d.write("app.yaml", manifestOf("Deployment", "default", "one", "", "nodeSelector: {topology.kubernetes.io/zone: a},"))
	d.Expect(d.run(1, drill+" --accept known.yaml")).To(ContainSubstring("no longer the one that was accepted"))

	// A Pod that waits makes each drill start with a reset.
	d.write("app.yaml", manifestOf("Deployment", "default", "one", "", "")+manifestOf("Deployment", "default", "lost", "", "nodeSelector: {gpu: any},"))
	d.Expect(squeezed(d.run(1, drill))).To(And(
		ContainSubstring("deployment/lost broken deployment/one restart"), ContainSubstring("1 broken before any drill")))

	for _, flags := range []string{"--only nodes", "--fail-on bad", "--shard 3/2", "--outcomes 0"} {
		d.run(2, "drill app.yaml "+flags)
	}
}

func TestDrillOfAScenarioInShards(t *testing.T) {
	d := newDesk(t)
	d.Expect(os.Mkdir("tests", 0o700)).To(Succeed())
	d.write("nodes.yaml", twoZones)
	d.write("app.yaml", manifestOf("StatefulSet", "default", "a", "", "nodeSelector: {topology.kubernetes.io/zone: a},")+
		manifestOf("StatefulSet", "default", "b", "", "nodeSelector: {topology.kubernetes.io/zone: b},"))
	d.write("tests/s.scenario.yaml", `{apiVersion: landfall.test/v1, kind: Scenario, name: s, topology: ../nodes.yaml, steps: [{apply: ../app.yaml}]}`)
	d.run(1, "drill tests --only zone --shard 1/2 --report 1.json --save deep/down")
	d.run(1, "drill tests/s.scenario.yaml --only zone --shard 2/2 --report 2.json")
	d.Expect(keysOf(d.findings("1.json"))).To(ConsistOf("zone:statefulset/a down"))
	d.run(1, "merge 1.json 2.json --report all.json")
	d.Expect(keysOf(d.findings("all.json"))).To(ConsistOf("zone:statefulset/a down", "zone:statefulset/b down"))
	d.Expect(d.run(1, "test deep/down")).To(ContainSubstring("available"))
	d.Expect(d.run(2, "drill tests --topology nodes.yaml")).To(ContainSubstring("a scenario says that itself"))
}

func TestDiffReportsANewFinding(t *testing.T) {
	d := newDesk(t)
	d.write("nodes.yaml", `{apiVersion: landfall.test/v1, kind: Topology, nodes: [{name: only}]}`)
	d.write("web.yaml", budgetOf("web", "minAvailable: 1")+manifestOf("Deployment", "default", "web", "replicas: 2,", ""))
	d.write("s.scenario.yaml", `{apiVersion: landfall.test/v1, kind: Scenario, name: s, topology: nodes.yaml, steps: [
  {apply: web.yaml, expect: [{pods: deployment/web}]}]}`)
	d.git("init")
	d.git("add", ".")
	d.git("commit", "-m", "first")
	d.edit("web.yaml", "minAvailable: 1", "minAvailable: 2")
	d.Expect(squeezed(d.run(1, "diff s.scenario.yaml --from git=HEAD --drill --outcomes 1"))).To(And(
		ContainSubstring("from: no finding to: blocked"), ContainSubstring("s:drill:upgrade:deployment/web"), ContainSubstring("1 change")))
}

func TestDrillOfAFleet(t *testing.T) {
	d := newDesk(t)
	d.write("nodes.yaml", `{apiVersion: landfall.test/v1, kind: Topology, members: [{name: east, nodes: [{name: a}]}, {name: west, nodes: [{name: a}]}]}`)
	var app string
	for name, placement := range map[string]string{
		"copied": "clusterAffinity: {clusterNames: [east, west]}", "eastern": "clusterAffinity: {clusterNames: [east]}",
		"halved": "replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted}",
	} {
		app += fmt.Sprintf("---\n{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: %s}, spec: {"+
			"resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: %[1]s}], placement: {%s}}}\n", name, placement)
		app += manifestOf("Deployment", "default", name, "replicas: 2,", "")
	}
	d.write("app.yaml", app)
	d.run(1, "drill app.yaml --topology nodes.yaml --only member,node --outcomes 1 --report r.json")
	d.Expect(keysOf(d.findings("r.json"))).To(ConsistOf("member:deployment/eastern down", "member:deployment/halved degraded",
		"node:deployment/eastern down", "node:deployment/halved degraded", "node:deployment/copied degraded"))
}
