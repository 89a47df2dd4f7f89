package trust_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/harness"
)

// listeners returns the TCP addresses that a process listens on, in the kernel's hexadecimal.
func listeners(pid int) (addresses []string) {
	sockets := map[string]bool{}
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		sockets[target] = true
	}
	for _, table := range []string{"tcp", "tcp6"} {
		content, _ := os.ReadFile("/proc/net/" + table)
		for line := range strings.Lines(string(content)) {
			if fields := strings.Fields(line); fields[3] == "0A" && sockets["socket:["+fields[9]+"]"] {
				addresses = append(addresses, fields[1])
			}
		}
	}
	return addresses
}

func TestListenersAreOnLoopbackAndWantCredentials(t *testing.T) {
	env, err := harness.Start(t.Context(), load(t, "testdata/fleet.yaml")[0].Topology, harness.Options{})
	must(t, err)
	defer func() { must(t, env.Close()) }()
	stranger := &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	var count int
	for _, p := range append(childrenOf(t, os.Getpid()), process{pid: os.Getpid(), program: "landfall"}) {
		for _, address := range listeners(p.pid) {
			host, hexPort, _ := strings.Cut(address, ":")
			if count++; host != "0100007F" || p.program == "etcd" {
				t.Errorf("%s listens on %s", p.program, address)
				continue
			}
			// These have no way to ask for credentials, and serve only webhooks and metrics.
			if strings.HasPrefix(p.program, "kyverno") || strings.HasPrefix(p.program, "karmada") && p.program != "karmada-aggregated-apiserver" {
				continue
			}
			port, _ := strconv.ParseUint(hexPort, 16, 16)
			for _, path := range []string{"/metrics", "/apis"} {
				response, err := stranger.Get(fmt.Sprintf("https://127.0.0.1:%d%s", port, path))
				if err != nil {
					continue
				}
				if _ = response.Body.Close(); response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
					t.Errorf("%s answers %s for %s", p.program, response.Status, path)
				}
			}
		}
	}
	if t.Logf("%d listeners", count); count < 8 {
		t.Error("too few were found")
	}
	folder, err := os.Stat(filepath.Dir(env.Clusters()[0].Kubeconfig()))
	if must(t, err); folder.Mode().Perm() != 0o700 {
		t.Errorf("the folder with etcd's socket and the credentials has mode %s", folder.Mode())
	}
}
