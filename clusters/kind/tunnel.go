package kind

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"path/filepath"
	"strconv"

	"github.com/landfall/landfall/clusters/internal/process"
)

const tunnelSocket = "tunnel"

// egressConfig sends the API server's calls to webhooks with a URL through the tunnel.
const egressConfig = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: controlplane
    connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: ` + sharedDir + "/" + tunnelSocket + `}}}
`

// openTunnel lets an API server in a container call the add-ons on the host's loopback, with nothing
// listening beyond that. It serves HTTP CONNECT on a socket in the folder, for the allowed ports only.
func openTunnel(folder string, allowed func(port int) bool) (io.Closer, error) {
	listener, err := net.Listen("unix", filepath.Join(folder, tunnelSocket))
	if err != nil {
		return nil, fmt.Errorf("cannot make a socket in the run folder: %w", err)
	}
	server := &http.Server{Handler: tunnel(allowed), ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }()
	return server, nil
}

type tunnel func(port int) (allowed bool)

func (t tunnel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Hostname()
	port, _ := strconv.Atoi(r.URL.Port())
	if r.Method != http.MethodConnect || name != process.Loopback && name != "localhost" || !t(port) {
		http.Error(w, "on kind, the API server can call only the webhooks of Landfall's add-ons", http.StatusForbidden)
		return
	}
	webhook, err := net.Dial("tcp", onLoopback(port))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer func() { _ = webhook.Close() }()
	caller, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = caller.Close() }()
	if _, err := io.WriteString(caller, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(webhook, buffered.Reader)
		_ = webhook.Close()
	}()
	_, _ = io.Copy(caller, webhook)
}
