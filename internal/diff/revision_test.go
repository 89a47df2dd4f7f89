package diff

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/landfall/landfall/harness/scenario"
)

// Each case runs a script, commits, and runs another. `map FILE NAME` writes a ConfigMap, and `use APPLY [TOPOLOGY]` the scenario.
func TestWhatComesFromARevision(t *testing.T) {
	const tools = `set -e
map() { mkdir -p "$(dirname "$1")"; echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: '$2'}}" > "$1"; }
use() { echo "{apiVersion: landfall.test/v1, kind: Scenario, name: s, topology: ${2:-nodes.yaml}, steps: [{apply: [$1]}]}" > s.scenario.yaml; }
nodes() { echo "{apiVersion: landfall.test/v1, kind: Topology, nodes: [{name: $1}]}" > "${2:-nodes.yaml}"; }
chart() { map c/templates/m.yaml "$1-{{ .Values.v }}"; echo '{apiVersion: v2, name: c, version: 1.0.0}' > c/Chart.yaml; }
`
	for name, c := range map[string]struct{ then, now, want, doubt string }{
		"nothing":              {"map m.yaml m; use m.yaml", "", "a m same", ""},
		"a topology":           {"map m.yaml m; use m.yaml", "nodes b", "a m", ""},
		"an inline topology":   {"map m.yaml m; use m.yaml '{nodes: [{name: x}]}'", "use m.yaml '{nodes: [{name: z}]}'", "x m", ""},
		"another topology":     {"map m.yaml m; use m.yaml", "rm nodes.yaml; nodes b new.yaml; use m.yaml new.yaml", "a m", ""},
		"a chart":              {"chart old; use '{chart: c, values: {v: x}}'", "chart new", "a old-x", ""},
		"a chart's folder":     {"chart old; echo 'v: x' > c/values.yaml; use c", "echo 'v: z' > c/values.yaml", "a old-x", ""},
		"a values file":        {"chart c; echo 'v: x' > v.yaml; use '{chart: c, values: v.yaml}'", "echo 'v: z' > v.yaml", "a c-x", ""},
		"inline values":        {"chart c; use '{chart: c, values: {v: x}}'", "use '{chart: c, values: {v: z}}'", "a c-x", ""},
		"an unchanged chart":   {"chart c; use '{chart: c, values: {v: x}}'", "", "a c-x same", ""},
		"a retargeted link":    {"map v1/m.yaml one; map v2/m.yaml two; ln -s v1 now; use now/m.yaml", "ln -sfn v2 now", "a one", ""},
		"an absolute link":     {"map d/m.yaml one; ln -s $PWD/d/m.yaml l.yaml; use l.yaml", "map d/m.yaml two", "a one", ""},
		"a link out and back":  {"map d/m.yaml one; ln -s ../repo/d l; use l", "map d/m.yaml two", "a one", ""},
		"an absolute path":     {"map m.yaml one; use $PWD/m.yaml", "map m.yaml two", "a one", ""},
		"a link that leaves":   {"map ../out/m.yaml one; ln -s ../out l; use l", "map ../out/m.yaml two", "a two same", "does not track"},
		"an ignored neighbor":  {"map d/m.yaml m; map d/x.yaml x; echo x.yaml > .gitignore; use d", "", "a m x same", "does not track d/x.yaml"},
		"an ignored rendering": {"map out/m.yaml one; echo out > .gitignore; use out", "map out/m.yaml two", "a two same", "does not track"},
		"edited steps":         {"map m.yaml m; map x.yaml x; use m.yaml", "use x.yaml", "a x same", "edited since HEAD"},
		"a new scenario":       {"map m.yaml m", "use m.yaml", "a m same", "not in that file at HEAD"},
	} {
		t.Run(name, func(t *testing.T) {
			g, folder := NewWithT(t), filepath.Join(t.TempDir(), "repo")
			g.Expect(os.Mkdir(folder, 0o700)).To(Succeed())
			t.Chdir(folder)
			t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
			script := tools + "nodes a; " + c.then + "; git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm then;" + c.now
			out, err := exec.CommandContext(t.Context(), "sh", "-c", script).CombinedOutput()
			g.Expect(err).To(Succeed(), string(out))
			options := scenario.Options{AllowNoExpectation: true}
			today, err := scenario.Load(nil, options)
			g.Expect(err).To(Succeed())
			at, err := AtRevision(t.Context(), "HEAD", today, options)
			g.Expect(err).To(Succeed())
			old := at.Scenarios[0]
			got := []string{old.Topology.Nodes[0].Name}
			for _, object := range old.Steps[0].Action.(scenario.Apply).Objects {
				got = append(got, object.GetName())
			}
			if sameInput(old, today[0]) {
				got = append(got, "same")
			}
			g.Expect(strings.Join(got, " ")).To(Equal(c.want))
			g.Expect(at.Doubts["s"]).To(ContainSubstring(c.doubt))
			g.Expect(at.Doubts["s"] == "").To(Equal(c.doubt == ""), at.Doubts["s"])
		})
	}
}
