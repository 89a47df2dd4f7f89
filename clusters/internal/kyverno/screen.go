package kyverno

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/internal/kyvernoapi"
)

// screen spares the API server what changes no verdict, and keeps Landfall's private objects out of
// lists, where a background scan or a generate rule would find them.
func (k *instance) screen(p *program, next http.Handler) http.Handler {
	reviews := &reviews{journal: k.cluster.Journal, next: next}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gateway.Parse(r)
		switch {
		case r.Method == http.MethodPost && request.Resource.Group == kyvernoapi.EphemeralGroup && !k.recording.Load():
			report, _ := io.ReadAll(r.Body)
			w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
			_, _ = w.Write(report)
			return
		case r.Method == http.MethodPost && request.Resource.Group == authorizationv1.GroupName:
			reviews.ServeHTTP(w, r)
			return
		case r.URL.Path == "/openapi/v3":
			index, answer := &schemaIndex{definitions: k.cluster.Journal.Edited(journal.Definitions)}, httptest.NewRecorder()
			next.ServeHTTP(answer, r)
			index.text = answer.Body.String()
			replay(w, answer)
			p.schemas.Store(index)
			return
		case r.Method == http.MethodGet && !request.Watch && request.Name == "" && request.Resource.Resource != "":
			if selector := k.withoutPrivate(journal.ResourceOf(request.Resource)); selector != "" {
				query := r.URL.Query()
				query.Set("fieldSelector", strings.TrimPrefix(query.Get("fieldSelector")+selector, ","))
				r.URL.RawQuery = query.Encode()
			}
		}
		next.ServeHTTP(w, r)
	})
}

// withoutPrivate returns the terms of a field selector, each after a comma.
func (k *instance) withoutPrivate(resource journal.Resource) (terms string) {
	for _, entry := range k.cluster.Journal.Entries(resource) {
		if !strings.Contains(entry.Key, journal.Private) {
			continue
		}
		if entry.Object().GetNamespace() == journal.Private {
			return ",metadata.namespace!=" + journal.Private
		}
		terms += ",metadata.name!=" + entry.Object().GetName()
	}
	return terms
}

// reviews repeats the API server's answers about permissions for as long as no role or binding
// changes. Kyverno asks the same thirty questions, one after the other, about every policy.
type reviews struct {
	journal *journal.Journal
	next    http.Handler
	answers sync.Map
}

func (c *reviews) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	question := fmt.Sprint(r.URL.Path, string(body), c.journal.Edited("roles", "rolebindings", "clusterroles", "clusterrolebindings"))
	known, _ := c.answers.Load(question)
	answer, ok := known.(*httptest.ResponseRecorder)
	if !ok {
		answer = httptest.NewRecorder()
		if c.next.ServeHTTP(answer, r); answer.Code == http.StatusCreated {
			c.answers.Store(question, answer)
		}
	}
	replay(w, answer)
}

func replay(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes())
}
