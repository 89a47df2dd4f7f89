package turns

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall/landfall/clusters/internal/gateway"
)

// inTurn marks the context of a request that is made in its turn.
type inTurn struct{}

// Intercept stands before the controller manager's requests, and holds back those that race.
func (t *Turns) Intercept(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := gateway.Parse(r)
		switch {
		case request.Resource.Resource != "pods" || request.Subresource != "" || !t.steered() || r.Context().Value(inTurn{}) != nil:
			next.ServeHTTP(w, r)
		case r.Method == http.MethodDelete:
			t.serveDeletion(next, w, r)
		case r.Method == http.MethodPost:
			t.serveCreation(next, w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// dryRun reports whether a request would be admitted. If not, the refusal has been passed on.
func dryRun(next http.Handler, w http.ResponseWriter, r *http.Request) bool {
	r = r.Clone(r.Context())
	query := r.URL.Query()
	query.Set("dryRun", metav1.DryRunAll)
	r.URL.RawQuery = query.Encode()
	if r.Method == http.MethodDelete {
		// Options in the body would win over the query.
		r.Body, r.ContentLength = http.NoBody, 0
	}
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, r)
	if answer.Code < http.StatusBadRequest {
		return true
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
	return false
}

// deleteInTurn deletes a Pod as a controller asked to delete that or another, and reports whether it was let.
func (t *Turns) deleteInTurn(ctx context.Context, asked *http.Request, pod *corev1.Pod) bool {
	r := asked.Clone(context.WithValue(ctx, inTurn{}, true))
	r.URL.Path, r.Body, r.ContentLength = path.Join(path.Dir(r.URL.Path), pod.Name), http.NoBody, 0
	answer := httptest.NewRecorder()
	t.Gateway.ServeAs(t.Controllers, answer, r)
	return answer.Code < http.StatusBadRequest || answer.Code == http.StatusNotFound
}
