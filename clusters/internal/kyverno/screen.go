package kyverno

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/control"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/internal/kyvernoapi"
)

// screen spares the API server what changes no verdict, and notes which schemas admission has been sent.
func (k *instance) screen(program string, next http.Handler) http.Handler {
	reviews := &reviews{cluster: k.cluster, next: next}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gateway.Parse(r)
		switch {
		case r.Method == http.MethodPost && request.Resource.Group == kyvernoapi.EphemeralGroup && !k.recording.Load():
			report, _ := io.ReadAll(r.Body)
			w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
			_, _ = w.Write(report)
		case r.Method == http.MethodPost && request.Resource.Group == authorizationv1.GroupName:
			reviews.ServeHTTP(w, r)
		case r.URL.Path == "/openapi/v3" && program == components.KyvernoProgram:
			index, answer := &schemaIndex{definitions: k.cluster.Journal.Edited(journal.Definitions)}, httptest.NewRecorder()
			next.ServeHTTP(answer, r)
			index.text = answer.Body.String()
			gateway.Replay(w, answer)
			k.schemas.Store(index)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// reviews repeats the API server's answers about Kyverno's own permissions for as long as no role or binding
// changes. Kyverno asks the same thirty questions, one after the other, about every policy.
type reviews struct {
	cluster *control.Cluster
	next    http.Handler
	answers sync.Map
}

func (c *reviews) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	roles, inForce := c.cluster.RolesInForce()
	question := fmt.Sprint(r.URL.Path, string(body), roles)
	known, _ := c.answers.Load(question)
	answer, ok := known.(*httptest.ResponseRecorder)
	if !ok {
		answer = httptest.NewRecorder()
		if c.next.ServeHTTP(answer, r); answer.Code == http.StatusCreated && inForce && bytes.Contains(body, []byte(accountPrefix)) {
			c.answers.Store(question, answer)
		}
	}
	gateway.Replay(w, answer)
}
