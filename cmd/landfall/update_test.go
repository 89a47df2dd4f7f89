package main

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestUpdateRefreshesAllButATypo(t *testing.T) {
	d := newDesk(t)
	const file = "example.scenario.yaml"
	d.edit(file, "running: 3\n        pending: 1", "running: 3 # all there is room for\n        pending: 1")
	good := d.read(file)
	typo := strings.NewReplacer("name: example", "name: typo", "pods: deployment/web", "pods: deployment/wbe").Replace(good)
	d.write("kept.txt", good+"  - cordon: slow\n---\n"+typo)
	d.Expect(os.Remove(file)).To(Succeed())
	d.Expect(os.Symlink("kept.txt", file)).To(Succeed())
	d.edit(file, "pending: 1", "pending: 7")

	// The line is that of the misspelt name once the scenario above it has grown.
	d.Expect(d.run(1, "test --update")).To(And(ContainSubstring("pending was 7, now 1"), ContainSubstring("not updated: pods: deployment/wbe"),
		ContainSubstring(file+":39")))
	d.Expect(d.read("kept.txt")).To(Equal(good + `  - cordon: slow
    expect:
      - pods: deployment/web
        running: 3
        pending: 1
        because: [cordoned, podAntiAffinity]
        eligible: disk=ssd
        perNode: {fast-1: 1, fast-2: 1, fast-3: 1}
        spread: {by: kubernetes.io/hostname, maxPerDomain: 1}
---
` + typo))
	d.Expect(os.Readlink(file)).To(Equal("kept.txt"))
	d.run(2, "test --update --watch")
}
