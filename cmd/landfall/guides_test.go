package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheGuidesShowWhatTheCommandsPrint(t *testing.T) {
	d, folder := desk{NewWithT(t), t}, t.TempDir()
	guides := d.read("../../docs/guides.md")
	d.Expect(os.CopyFS(folder, os.DirFS("../../examples/shop"))).To(Succeed())
	t.Chdir(folder)
	t.Setenv("GITHUB_ACTIONS", "")
	// These are the edits that the guides ask for. Each makes its command fail.
	edits := map[string]func(){
		"diff chart.scenario.yaml --from git=HEAD": func() {
			d.git("init")
			d.git("add", ".")
			d.git("commit", "-m", "first")
			const web = "chart/templates/web.yaml"
			d.write(web, regexp.MustCompile(` +affinity:\n(.*\n){5}`).ReplaceAllString(d.read(web), ""))
		},
		"test fleet.scenario.yaml": func() {
			d.git("checkout", ".")
			d.edit("chart/values.yaml", "replicas: 3", "replicas: 4")
		},
	}
	shown := regexp.MustCompile("(?m)^\\$ landfall (.*)\n([^$`]*)").FindAllStringSubmatch(guides, -1)
	d.Expect(len(shown)).To(BeNumerically(">", len(edits)))
	for _, match := range shown {
		command, code := match[1], 0
		if edit := edits[command]; edit != nil {
			edit()
			code = 1
		}
		out := squeezed(d.run(code, command))
		for part := range strings.SplitSeq(match[2], "...") {
			d.Expect(out).To(ContainSubstring(strings.TrimSpace(squeezed(part))), command)
		}
	}
}
