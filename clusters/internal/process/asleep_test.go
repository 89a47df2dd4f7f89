package process

import (
	"runtime"
	"syscall"
	"testing"

	"github.com/onsi/gomega"
)

func TestOnlyAProcessThatSleepsAndHasBeenHeardIsAsleep(t *testing.T) {
	g := gomega.NewWithT(t)
	group, err := NewGroup()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { _ = group.Close() })
	start := func(script string, read func([]byte) bool) *Process {
		p, err := group.Start(Command{Name: "test", Program: "/bin/sh", Args: []string{"-c", script}, Read: read})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		return p
	}
	heard := make(chan bool)
	sleeper := start("echo hello; exec /bin/sleep 600", func([]byte) bool { return <-heard })
	g.Eventually(func() (bool, error) { return threadsAsleep(sleeper.pid) }, "1m").Should(gomega.BeTrue())
	g.Expect(sleeper.Asleep()).To(gomega.BeFalse(), "before its line is read")
	close(heard)
	g.Eventually(sleeper.Asleep, "1m").Should(gomega.BeTrue())
	sleeper.Stop()
	g.Expect(sleeper.Asleep()).To(gomega.BeFalse(), "when there is nothing to ask")

	spinning := make(chan bool, 1)
	spinner := start("echo; echo spinning; while :; do :; done", func([]byte) bool { spinning <- true; return true })
	<-spinning
	g.Consistently(spinner.Asleep, "50ms", "1ms").Should(gomega.BeFalse())
	if runtime.GOOS == "linux" {
		g.Expect(syscall.Kill(spinner.pid, syscall.SIGSTOP)).To(gomega.Succeed())
		g.Consistently(spinner.Asleep, "50ms", "1ms").Should(gomega.BeFalse(), "while it is paused")
	}
}
