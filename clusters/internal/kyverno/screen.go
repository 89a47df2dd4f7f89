package kyverno

import (
	"io"
	"net/http"
	"strings"

	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/journal"
	"github.com/landfall/landfall/clusters/kyvernoapi"
)

// screen drops the reports that nobody will read, and keeps Landfall's private objects out of
// lists, where a background scan or a generate rule would find them.
func (k *instance) screen(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gateway.Parse(r)
		switch {
		case r.Method == http.MethodPost && request.Resource.Group == kyvernoapi.EphemeralGroup && !k.recording.Load():
			report, _ := io.ReadAll(r.Body)
			w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
			_, _ = w.Write(report)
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
