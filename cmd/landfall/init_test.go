package main

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// desk is a policy author's folder, which starts with what init writes.
type desk struct {
	*WithT
	t *testing.T
}

func newDesk(t *testing.T) desk {
	t.Chdir(t.TempDir())
	t.Setenv("GITHUB_ACTIONS", "")
	d := desk{NewWithT(t), t}
	d.run(0, "init")
	return d
}

// run returns all that a command prints.
func (d desk) run(code int, args string) string {
	d.t.Helper()
	var stdout, stderr strings.Builder
	got := (&app{stdout: &stdout, stderr: &stderr}).run(d.t.Context(), strings.Fields(args))
	d.Expect(got).To(Equal(code), "landfall %s\n%s%s", args, &stdout, &stderr)
	return stdout.String() + stderr.String()
}

func (d desk) read(file string) string {
	d.t.Helper()
	data, err := os.ReadFile(file)
	d.Expect(err).To(Succeed())
	return string(data)
}

func (d desk) write(file, text string) {
	d.t.Helper()
	d.Expect(os.WriteFile(file, []byte(text), 0o600)).To(Succeed())
}

func (d desk) edit(file, old, text string) {
	d.t.Helper()
	d.Expect(d.read(file)).To(ContainSubstring(old))
	d.write(file, strings.Replace(d.read(file), old, text, 1))
}

func TestInitOverwritesNothing(t *testing.T) {
	d := newDesk(t)
	d.write("web.yaml", "mine")
	d.Expect(d.run(2, "init -o other.scenario.yaml")).To(ContainSubstring("web.yaml exists"))
	d.Expect(d.read("web.yaml")).To(Equal("mine"))
	d.Expect("other.scenario.yaml").NotTo(BeAnExistingFile())
	d.Expect(d.read(schemaFile)).To(Equal(d.run(0, "schema")))
}

func TestInitWritesManyNodesAsASelector(t *testing.T) {
	d := newDesk(t)
	d.edit("nodes.yaml", "count: 3, labels: {disk: ssd}}\n  - {name: slow, labels: {disk: hdd}}", "count: 5}")
	d.edit("web.yaml", "      nodeSelector:\n        disk: ssd\n", "")
	d.Expect(d.run(0, "init web.yaml --topology nodes.yaml")).To(ContainSubstring("eligible: kubernetes.io/hostname, spread"))
}

func TestInitRecordsManifests(t *testing.T) {
	d := newDesk(t)
	d.edit("web.yaml", "replicas: 3", "replicas: 1")
	d.run(0, "init web.yaml --topology nodes.yaml -n shop -o tests/web.scenario.yaml")
	d.Expect(d.read("tests/web.scenario.yaml")).To(HaveSuffix(`      - ../web.yaml
    namespace: shop
    expect:
      - pods: deployment/web
        running: 1
        eligible: disk=ssd
        spread: {by: kubernetes.io/hostname, maxPerDomain: 1}
`))
	d.edit("web.yaml", "replicas:", "replcas:")
	d.Expect(d.run(1, "init web.yaml")).To(ContainSubstring("replcas"))
	d.Expect("web.scenario.yaml").NotTo(BeAnExistingFile())
}

func TestInitRecordsAChartAndWhatItAssumes(t *testing.T) {
	d := newDesk(t)
	d.Expect(os.MkdirAll("shop/templates", 0o700)).To(Succeed())
	d.write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	d.write("shop/templates/web.yaml", strings.Replace(d.read("web.yaml"), "replicas: 3", "replicas: {{ add .Values.a .Values.b }}", 1))
	d.write("values.yaml", "{a: 1, b: 5}")
	d.Expect(d.run(0, "init shop -f values.yaml --set b=1 -n mall --topology nodes.yaml")).To(ContainSubstring("assumed: namespaces"))
	d.Expect(d.read("shop.scenario.yaml")).To(And(ContainSubstring("assume: [namespaces]\n"), ContainSubstring("running: 2\n")))
	d.run(0, "test shop.scenario.yaml")
	d.Expect(d.run(2, "explain web.yaml --set a=1")).To(ContainSubstring("no FILE is one"))
}
