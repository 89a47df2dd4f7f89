package main

import (
	"context"
	"io"
	"os"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAReportReplacesNoInput(t *testing.T) {
	d := newDesk(t)
	d.write("web.json", d.read("web.yaml"))
	d.edit("example.scenario.yaml", "web.yaml", "web.json")
	d.Expect(os.Symlink("web.json", "link.json")).To(Succeed())
	for _, command := range []string{"test", "test --update", "test --watch", "coverage", "diff --from git=HEAD", "explain web.json", "merge web.json"} {
		d.Expect(d.run(2, command+" --report link.json")).To(ContainSubstring("would replace an input"))
	}
	d.Expect(d.read("web.json")).To(Equal(d.read("web.yaml")))
}

func TestTheFirstInterruptEndsARead(t *testing.T) {
	d := newDesk(t)
	for _, command := range []string{"test", "lint", "explain", "init", "merge", "coverage"} {
		pipe := command + ".yaml"
		d.Expect(syscall.Mkfifo(pipe, 0o600)).To(Succeed())
		ctx, interrupt := context.WithCancel(t.Context())
		code := make(chan int)
		go func() { code <- (&app{stdout: io.Discard, stderr: io.Discard}).run(ctx, []string{command, pipe}) }()
		// This returns once the command has opened the other end.
		writer, err := os.OpenFile(pipe, os.O_WRONLY, 0)
		d.Expect(err).To(Succeed())
		t.Cleanup(func() { _ = writer.Close() })
		interrupt()
		d.Expect(<-code).To(Equal(3), command)
	}
}

func TestAKyvernoTestWithNoResultsIsSkipped(t *testing.T) {
	d := newDesk(t)
	d.write("kyverno-test.yaml", "apiVersion: cli.kyverno.io/v1alpha1\nkind: Test\nmetadata: {name: empty}\nresources: [web.yaml]\n")
	d.Expect(d.run(0, "test")).To(And(ContainSubstring("the test has no results"), ContainSubstring("1 passed"), ContainSubstring("1 skipped")))
}

func TestASecretsValueIsHiddenBeforeItIsSent(t *testing.T) {
	d := newDesk(t)
	d.write("example.scenario.yaml", `{apiVersion: landfall.test/v1, kind: Scenario, name: early, topology: nodes.yaml, steps: [
  {apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {copy: hush-one}}], expect: [{object: configmap/c, matches: {metadata: {name: c}}}]},
  {apply: [{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {key: hush-one}}]},
  {patch: {secret/s: {stringData: {file: {password: hush-two}}}}}]}`)
	printed := d.run(1, "test --report r.json")
	d.Expect(printed + d.read("r.json")).To(And(ContainSubstring(`"copy"`), ContainSubstring("password"), Not(ContainSubstring("hush-"))))
}
