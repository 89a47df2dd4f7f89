package inbox

import (
	"os"
	"testing"

	"github.com/onsi/gomega"
)

func TestAnInboxIsNotEmptyUntilItsReaderIsBackForMore(t *testing.T) {
	g := gomega.NewWithT(t)
	pipe, sink, err := os.Pipe()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { _, _ = pipe.Close(), sink.Close() })
	in, read := Of(pipe), make(chan bool)
	g.Expect(sink.WriteString("a")).To(gomega.Equal(1))
	g.Expect(in.Empty()).To(gomega.BeFalse(), "with a byte in the kernel")
	go func() {
		in.Await()
		_, _ = pipe.Read(make([]byte, 1))
		read <- true
		<-read
		in.Await()
	}()
	<-read
	g.Expect(in.Empty()).To(gomega.BeFalse(), "with the byte in the reader's hands")
	read <- true
	g.Eventually(in.Empty, "1m").Should(gomega.BeTrue())
}
