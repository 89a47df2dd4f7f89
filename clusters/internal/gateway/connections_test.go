package gateway

import (
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

func TestARequestThatIsNotCountedYetKeepsTheGatewayFromBeingDrained(t *testing.T) {
	b := newBench(t, Client{})
	b.Eventually(b.Drained, "1m").Should(gomega.BeTrue())
	// A heartbeat is never counted, so here it stands for a request whose handler has yet to run.
	x := b.send(t.Context(), http.MethodPut, "/apis/coordination.k8s.io/v1/namespaces/shop/leases/a")
	b.Expect(b.Status().Client).To(gomega.BeEmpty())
	b.Expect(b.Drained()).To(gomega.BeFalse())
	close(x.end)
	b.Eventually(b.Drained, "1m").Should(gomega.BeTrue())
}

func TestOpenWatchesAndSilentConnectionsLeaveTheGatewayDrained(t *testing.T) {
	b := newBench(t, Client{})
	b.accept(b.send(t.Context(), http.MethodGet, "/api/v1/secrets?watch=true"), "application/json")
	silent, err := net.Dial("tcp", strings.TrimPrefix(b.url, "https://"))
	b.must(err)
	b.Eventually(b.Drained, "1m").Should(gomega.BeTrue())
	b.must(silent.Close())
	b.Eventually(b.Drained, "1m").Should(gomega.BeTrue())
}
