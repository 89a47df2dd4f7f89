package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/reports"
)

func (d desk) git(args ...string) string {
	d.t.Helper()
	cmd := exec.CommandContext(d.t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	d.Expect(err).To(Succeed(), string(out))
	return string(out)
}

// twin makes a folder of the default Kubernetes programs: another build, which behaves alike.
func (d desk) twin() {
	store, err := components.Open(components.Options{})
	d.Expect(err).To(Succeed())
	programs := []string{components.KubeAPIServer, components.KubeControllerManager, components.KubeScheduler}
	install, err := store.Get(d.t.Context(), components.Kubernetes, "", programs...)
	d.Expect(err).To(Succeed())
	d.Expect(os.Mkdir("twin", 0o700)).To(Succeed())
	for _, program := range programs {
		d.Expect(os.Symlink(install.Program(program), filepath.Join("twin", program))).To(Succeed())
	}
}

const guardedScenario = `apiVersion: landfall.test/v1
kind: Scenario
name: guarded
topology: nodes.yaml
steps:
  - apply: [guard.yaml, {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}]
    expect: [{admission: configmap/settings, verdict: denied, policy: guard}]
`

const guardPolicy = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: guard}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
  validations: [{expression: "object.metadata.name != 'settings'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: guard}
spec: {policyName: guard, validationActions: [Deny]}
`

func TestDiffAgainstARevision(t *testing.T) {
	d := newDesk(t)
	d.write(".gitattributes", "web.yaml export-ignore\n")
	d.git("init", "--quiet")
	d.git("add", ".")
	d.git("commit", "--quiet", "--message=first")
	d.edit("web.yaml", "ssd", "hdd")
	d.write("guard.yaml", guardPolicy)
	d.write("guarded.scenario.yaml", guardedScenario)
	status, index := d.git("status", "--porcelain"), d.read(".git/index")
	out := t.TempDir()

	d.Expect(d.run(1, "diff --from git=HEAD --report "+out+"/d.json --report "+out+"/d.xml --report "+out+"/d.md --report "+out+"/d.html")).To(And(
		ContainSubstring("guard.yaml: note: this fixture does not exist at HEAD"), ContainSubstring("denied by guard"), ContainSubstring("working tree")))
	run, err := reports.ReadJSON(out + "/d.json")
	d.Expect(err).To(Succeed())
	d.Expect(run.Diff.NotCompared).To(BeEmpty())
	d.Expect(run.Diff.Changes).To(ContainElements(HaveField("Key", "guarded:1:configmap/settings:admission"), HaveField("Key", HaveSuffix(":1:deployment/web:pods"))))
	for _, format := range []string{"xml", "md", "html"} {
		d.Expect(d.read(out + "/d." + format)).To(ContainSubstring("configmap/settings"))
	}
	d.Expect(d.read(".git/index")).To(Equal(index))
	d.Expect(d.git("status", "--porcelain")).To(Equal(status))

	d.Expect(d.run(0, "diff --from git=HEAD --run guarded --accept ok.yaml --accept-all")).To(ContainSubstring("1 accepted"))
	d.Expect(d.read("ok.yaml")).To(ContainSubstring("from: admitted"))
	d.Expect(d.run(2, "diff --from git=HEAD --to git=HEAD~0")).To(ContainSubstring("identical"))
	d.Expect(d.run(2, "diff --from git=--all")).To(ContainSubstring(`no revision "--all"`))
}

func TestAlreadyFailingMustBeShown(t *testing.T) {
	d := newDesk(t)
	d.git("init", "--quiet")
	commit := func() {
		d.git("add", ".")
		d.git("commit", "--quiet", "--message=next")
	}
	commit()
	d.edit("nodes.yaml", "count: 3,", "count: 3, taints: ['gpu:NoSchedule'],")
	d.Expect(d.run(1, "diff --from git=HEAD")).To(And(ContainSubstring("0 running, 3 pending"), Not(ContainSubstring("already failing"))))
	commit()
	d.Expect(d.run(0, "diff --from git=HEAD")).To(ContainSubstring("1 already failing"))
	d.edit("example.scenario.yaml", "running: 3", "running: 2")
	d.Expect(d.run(1, "diff --from git=HEAD")).To(And(ContainSubstring("not shown to fail"), Not(ContainSubstring("already failing"))))
}

func TestDiffComparesWhatIsPossible(t *testing.T) {
	d := newDesk(t)
	// Either workload may get the last place.
	rival := strings.ReplaceAll(strings.Replace(d.read("web.yaml"), "name: web", "name: rival", 1), "{app: web}\n  template", "{app: web, rival: x}\n  template")
	d.write("rival.yaml", strings.Replace(rival, "labels: {app: web}", "labels: {app: web, rival: x}", 1))
	d.write("race.scenario.yaml", `{apiVersion: landfall.test/v1, kind: Scenario, name: race, topology: {nodes: [{name: a}]},
  steps: [{apply: [web.yaml, rival.yaml]}, {label: {node/a: disk=ssd}}]}`)
	d.run(0, "test race.scenario.yaml --update")
	d.Expect(strings.Count(d.read("race.scenario.yaml"), "running: {min: 0, max: 1}, pending: {min: 2, max: 3}")).To(Equal(2))
	d.write("example.scenario.yaml", strings.Split(d.read("example.scenario.yaml"), "  - scale")[0])
	d.git("init", "--quiet")
	d.git("add", ".")
	d.git("commit", "--quiet", "--message=first")

	d.edit("web.yaml", "      labels:", "      annotations: {owner: shop}\n      labels:")
	d.Expect(d.run(0, "diff --from git=HEAD")).To(ContainSubstring("2 scenarios compared, no changes"))
	d.edit("web.yaml", "matchLabels: {app: web}\n      containers", "matchLabels: {app: other}\n      containers")
	d.Expect(d.run(1, "diff --from git=HEAD --run example")).To(And(ContainSubstring("at most 1 per node"), ContainSubstring("at most 2 per node")))
}

func TestDiffOfBuildsThatBehaveAlike(t *testing.T) {
	d := newDesk(t)
	d.twin()
	d.Expect(d.run(0, "diff --from kubernetes=twin")).To(ContainSubstring("1 scenario compared, no changes"))
	d.Expect(d.run(3, "diff --from kubernetes=twin --timeout 1ns")).To(ContainSubstring("1 not compared"))
}

func TestDiffUsage(t *testing.T) {
	d := newDesk(t)
	for args, want := range map[string]string{
		"":              "say what to compare",
		"--from etcd=3": "write K=V",
		"--from git=":   "write K=V",
		"--from kubernetes=v" + components.DefaultKubernetes: "identical",
		"--from kyverno=1.18.2":                              "identical",
		"--from provider=embedded":                           "identical",
		"--from kubernetes=latest":                           "neither a version",
		"--from kyverno=1.18.1 --from kyverno=1.18.2":        "kyverno twice",
		"--from git=main":                                    "cannot find the git repository",
		"--from git=main --accept-all":                       "needs --accept",
		"--from git=main --accept none.yaml":                 "none.yaml",
	} {
		d.Expect(d.run(2, "diff "+args)).To(ContainSubstring(want))
	}
}

func TestMatrixRunsEachScenarioOnceOnWhatItUses(t *testing.T) {
	d := newDesk(t)
	d.twin()
	versions := "--kubernetes twin," + components.DefaultKubernetes + " --kubernetes ./twin --kyverno 1.18.2,1.19.1"
	d.Expect(d.run(0, "test --report all.json "+versions)).To(ContainSubstring("2 passed"))
	run, err := reports.ReadJSON("all.json")
	d.Expect(err).To(Succeed())
	d.Expect(run.Scenarios).To(HaveEach(HaveField("Platform.Kubernetes", components.DefaultKubernetes)))
	d.Expect(d.run(2, "test --watch "+versions)).To(ContainSubstring("not a matrix"))
	d.Expect(d.run(2, "test --kubernetes 1.35,")).To(ContainSubstring("empty entry"))
}

func TestIndexedJobExample(t *testing.T) {
	example, err := filepath.Abs("../../examples/indexed-job")
	d := newDesk(t)
	d.Expect(err).To(Succeed())
	d.Expect(os.Symlink(example, "example")).To(Succeed())
	d.Expect(d.run(0, "test example")).To(ContainSubstring("1 passed"))
}
