package gateway

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// Request is what an API request's URL names.
type Request struct {
	Resource                              schema.GroupResource
	Version, Namespace, Name, Subresource string
	Watch                                 bool
}

// Parse reads a request's URL. It returns the zero value for one that names no resource.
func Parse(r *http.Request) Request {
	var request Request
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	switch {
	case parts[0] == "api" && len(parts) > 2:
		request.Version, parts = parts[1], parts[2:]
	case parts[0] == "apis" && len(parts) > 3:
		request.Resource.Group, request.Version, parts = parts[1], parts[2], parts[3:]
	default:
		return request
	}
	if parts[0] == "namespaces" && len(parts) > 2 && parts[2] != "status" && parts[2] != "finalize" {
		request.Namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	request.Resource.Resource, request.Name, request.Subresource = parts[0], parts[1], parts[2]
	request.Watch = r.Method == http.MethodGet && strings.Contains(r.URL.RawQuery, "watch=true")
	return request
}

// Peek returns the object in a request's body, or nil, and leaves the body to be read again.
func Peek(r *http.Request) metav1.Object {
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if err != nil {
		return nil
	}
	decoded, _, _ := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	object, _ := decoded.(metav1.Object)
	return object
}

// Answer passes a response on, and remembers whether it was a refusal.
type Answer struct {
	http.ResponseWriter
	// Code is the HTTP status.
	Code int
	body []byte
}

// WriteHeader implements [http.ResponseWriter].
func (a *Answer) WriteHeader(code int) {
	a.Code = code
	a.ResponseWriter.WriteHeader(code)
}

func (a *Answer) Write(chunk []byte) (int, error) {
	if a.Refused() {
		a.body = append(a.body, chunk...)
	}
	return a.ResponseWriter.Write(chunk)
}

// Unwrap lets a watch be flushed.
func (a *Answer) Unwrap() http.ResponseWriter { return a.ResponseWriter }

// Refused reports whether the request failed.
func (a *Answer) Refused() bool { return a.Code >= http.StatusBadRequest }

// Status is the API server's account of a refusal.
func (a *Answer) Status() metav1.Status {
	status := metav1.Status{Code: int32(a.Code), Message: http.StatusText(a.Code)}
	_, _, _ = scheme.Codecs.UniversalDeserializer().Decode(a.body, nil, &status)
	return status
}

// Replay sends an answer that was recorded.
func Replay(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes())
}
