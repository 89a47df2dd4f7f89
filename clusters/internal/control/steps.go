package control

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/internal/gateway"
	"github.com/landfall/landfall/clusters/internal/pki"
	"github.com/landfall/landfall/clusters/internal/process"
)

// steps lets a step's own request through, whoever sends it. It is the API server's last authorizer,
// after Node and RBAC, and has an opinion only on a request that is under way.
type steps struct {
	mu sync.Mutex
	// open has the requests that are under way.
	open map[*stepRequest]bool
}

type stepRequest struct {
	gateway.Request
	user, verb string
	// granted is set once the API server has asked whether the user may give away rights.
	granted bool
}

// startAuthorizer serves the run's steps, and returns the kubeconfig with which an API server asks.
func (r *Run) startAuthorizer() ([]byte, error) {
	port, err := r.Group.Port()
	if err != nil {
		return nil, err
	}
	pair, err := r.Authority.Server()
	if err != nil {
		return nil, err
	}
	r.steps.open = map[*stepRequest]bool{}
	server := &http.Server{Handler: &r.steps, ErrorLog: log.New(io.Discard, "", 0)}
	if server.TLSConfig, err = r.Authority.MutualTLS(pair); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(process.Loopback, strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("cannot listen on loopback: %w", err)
	}
	go func() { _ = server.ServeTLS(listener, "", "") }()
	context.AfterFunc(r.Group.Alive(), func() { _ = server.Close() })
	config, err := r.Authority.RESTConfig("https://"+listener.Addr().String(), components.KubeAPIServer)
	if err != nil {
		return nil, err
	}
	return pki.Kubeconfig("landfall", config)
}

// AuthorizerArgs add the steps to an API server's authorizers, given the path of [Run.Authorizer].
func AuthorizerArgs(kubeconfig string) []string {
	return []string{
		"--authorization-mode=Webhook", "--authorization-webhook-config-file=" + kubeconfig, "--authorization-webhook-version=v1",
		"--authorization-webhook-cache-authorized-ttl=0", "--authorization-webhook-cache-unauthorized-ttl=0",
	}
}

func (s *steps) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review authorizationv1.SubjectAccessReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Status.Allowed = s.allows(review.Spec)
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

func (s *steps) allows(question authorizationv1.SubjectAccessReviewSpec) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for request := range s.open {
		if request.user == question.User && question.ResourceAttributes != nil && request.needs(question.ResourceAttributes) {
			return true
		}
	}
	return false
}

// needs reports whether the API server asks this in order to serve the request. A policy can ask
// the same, but CEL's authorizer asks of every version, where the API server names the request's.
func (r *stepRequest) needs(asked *authorizationv1.ResourceAttributes) bool {
	resource := schema.GroupResource{Group: asked.Group, Resource: asked.Resource}
	switch {
	case asked.Verb == r.verb && resource == r.Resource:
		return asked.Version != "*" && asked.Subresource == r.Subresource && asked.Name == r.Name
	case r.Resource.Group == rbacv1.GroupName && (asked.Verb == "escalate" || asked.Verb == "bind") && !r.granted:
		// This is of every version too, but is asked once, before any validating policy.
		r.granted = true
		return true
	}
	// Who writes an admission policy has to be able to read its parameters. No policy sees that request.
	return r.Resource.Group == admissionv1.GroupName && asked.Verb == "get"
}

// StepConfig implements [clusters.Cluster].
func (c *Cluster) StepConfig() *rest.Config {
	config := c.RESTConfig()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return stepTransport{cluster: c, next: next} })
	return config
}

type stepTransport struct {
	cluster *Cluster
	next    http.RoundTripper
}

func (t stepTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	request := &stepRequest{Request: gateway.Parse(r), user: r.Header.Get(authenticationv1.ImpersonateUserHeader), verb: verbs[r.Method]}
	if request.verb == "" {
		return t.next.RoundTrip(r)
	}
	s := &t.cluster.Run.steps
	s.mu.Lock()
	s.open[request] = true
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.open, request)
	}()
	t.cluster.awaitSecond(r, request.Request)
	return t.cluster.sendWithSchema(t.next, r)
}
