package embedded

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
)

// kwokUser is kwok when it reads, which it does for all nodes at once.
const kwokUser = "system:node:kwok"

var kwokBinding = control.Binding("landfall:kwok", "cluster-admin", `{kind: User, name: "`+kwokUser+`"}`)

// identity has each write come from the kubelet of the node that it is about, as NodeRestriction demands.
func (k *kwok) identity(r *http.Request) (string, []string) {
	request, nodes := gateway.Parse(r), []string{"system:nodes"}
	pod, isPod := journal.Get[*corev1.Pod](k.cluster.Journal, journal.ResourceOf(request.Resource), request.Namespace, request.Name)
	switch {
	case r.Method == http.MethodGet:
	case request.Resource.Resource == "nodes":
		return "system:node:" + request.Name, nodes
	case isPod:
		return "system:node:" + pod.Spec.NodeName, nodes
	}
	return kwokUser, nil
}

// awaitRestriction sends a Pod's deletion until NodeRestriction has the Pod, as a kubelet would.
// That plugin looks it up in a cache, which can be behind kwok's own.
func (k *kwok) awaitRestriction(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodDelete {
			next.ServeHTTP(w, r)
			return
		}
		request, j := gateway.Parse(r), k.cluster.Journal
		body, _ := io.ReadAll(r.Body)
		var answer *httptest.ResponseRecorder
		_ = control.Poll(r.Context(), control.Wait{}, func() (bool, error) {
			answer, r.Body = httptest.NewRecorder(), io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(answer, r)
			if answer.Code != http.StatusNotFound && !strings.Contains(answer.Body.String(), "spec.nodeName set to itself") {
				return true, nil
			}
			err := j.Sync(r.Context())
			pod, stored := journal.Get[*corev1.Pod](j, journal.Pods, request.Namespace, request.Name)
			return !stored || pod.DeletionTimestamp == nil, err
		})
		gateway.Replay(w, answer)
	})
}
