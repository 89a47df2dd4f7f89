package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestImport(t *testing.T) {
	d := newDesk(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/nodes") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"apiVersion":"v1","kind":"NodeList","items":[{"metadata":{"name":"only"}}]}`)
	}))
	defer server.Close()
	kubeconfig := `{apiVersion: v1, kind: Config, current-context: live, contexts: [{name: live, context: {cluster: live}}],
  clusters: [{name: live, cluster: {server: "` + server.URL + `"}}]}`
	d.write("config", kubeconfig)
	t.Setenv("KUBECONFIG", "config")

	d.Expect(d.run(2, "import")).To(ContainSubstring("--context"))
	d.Expect(d.run(2, "import --context lvie")).To(ContainSubstring(`it has ["live"]`))
	d.Expect(d.run(2, "import --context live --kubeconfig none")).To(ContainSubstring("none"))
	d.Expect(d.run(2, "import --context live -n ../x")).To(ContainSubstring("--namespace"))
	d.Expect(d.run(0, "import --context live --no-trial")).To(ContainSubstring("nodes: 1"))
	d.run(0, "lint imported")
	d.Expect(d.run(2, "import --context live")).To(ContainSubstring("replaces no file"))
	d.Expect(d.read("config")).To(Equal(kubeconfig))
}
