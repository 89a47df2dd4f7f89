package kind

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func TestTunnelReachesOnlyAllowedPorts(t *testing.T) {
	serve := func() int {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "admitted") }))
		t.Cleanup(server.Close)
		return server.Listener.Addr().(*net.TCPAddr).Port
	}
	webhook, other := serve(), serve()
	// t.TempDir can be too long for a socket.
	folder, err := os.MkdirTemp("", "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	opened, err := openTunnel(folder, func(port int) bool { return port == webhook })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.Close() })

	for target, want := range map[string]int{
		onLoopback(webhook):                        http.StatusOK,
		onLoopback(other):                          http.StatusForbidden,
		fmt.Sprintf("webhook.invalid:%d", webhook): http.StatusForbidden,
	} {
		t.Run(target, func(t *testing.T) {
			conn, err := net.Dial("unix", filepath.Join(folder, tunnelSocket))
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = conn.Close() }()
			answers := bufio.NewReader(conn)
			ask := func(method, target string) *http.Response {
				_, _ = fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: localhost\r\n\r\n", method, target)
				answer, err := http.ReadResponse(answers, &http.Request{Method: method})
				if err != nil {
					t.Fatal(err)
				}
				return answer
			}
			if got := ask(http.MethodConnect, target).StatusCode; got != want {
				t.Fatalf("got %d, want %d", got, want)
			}
			if want != http.StatusOK {
				return
			}
			if body, err := io.ReadAll(ask(http.MethodGet, "/").Body); string(body) != "admitted" {
				t.Errorf("got %q and %v through the tunnel", body, err)
			}
		})
	}
}
