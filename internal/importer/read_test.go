package importer

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

var twoNodes = []string{object("v1", "Node", "a", `"spec":{}`), object("v1", "Node", "b", `"spec":{}`)}

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t(request) }

func TestAListStartsAgainWhenATokenExpires(t *testing.T) {
	for _, c := range []struct {
		code, times int
		survives    bool
	}{{http.StatusGone, 1, true}, {http.StatusUnauthorized, 1, true}, {http.StatusGone, 100, false}} {
		g, config := NewWithT(t), serve(t, map[string][]string{"nodes": twoNodes})
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return transport(func(request *http.Request) (*http.Response, error) {
				if request.URL.Query().Has("continue") && c.times > 0 {
					c.times--
					return &http.Response{StatusCode: c.code, Body: http.NoBody}, nil
				}
				return next.RoundTrip(request)
			})
		})
		im, err := Read(t.Context(), config, Options{})
		g.Expect(err == nil).To(Equal(c.survives), "%v", err)
		if c.survives {
			g.Expect(im.Summary()).To(HavePrefix("nodes: 2 "))
		}
	}
}

func TestAnErrorOnAnOptionalKindIsAGap(t *testing.T) {
	g := NewWithT(t)
	im, err := Read(t.Context(), serve(t, map[string][]string{"nodes": twoNodes, "clusterpolicies": {"500"}, "limitranges": {"405"}}), Options{})
	g.Expect(err).To(Succeed())
	g.Expect(im.Gaps).To(ContainElements(
		"could not read clusterpolicies.kyverno.io: the server answered 500 Internal Server Error", ContainSubstring("limitranges")))
}

func TestAnExpiredOIDCTokenIsRenewed(t *testing.T) {
	g := NewWithT(t)
	token := func(expiry int64) string {
		return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, expiry)) + ".e30"
	}
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"token_endpoint":"http://%s/token","access_token":"a","id_token":%q,"refresh_token":"second"}`, r.Host, token(1<<33))
	}))
	defer issuer.Close()
	config := serve(t, map[string][]string{"nodes": twoNodes})
	config.AuthProvider = &clientcmdapi.AuthProviderConfig{Name: "oidc", Config: map[string]string{
		"idp-issuer-url": issuer.URL, "client-id": "test", "id-token": token(1), "refresh-token": "first",
	}}
	var sent []string
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport(func(request *http.Request) (*http.Response, error) {
			sent = append(sent, request.Header.Get("Authorization"))
			return next.RoundTrip(request)
		})
	})
	im, err := Read(t.Context(), config, Options{})
	g.Expect(err).To(Succeed())
	g.Expect(sent).To(HaveEach("Bearer " + token(1<<33)))
	g.Expect(im.Gaps).To(ContainElement(ContainSubstring("log in again")))
}

func TestWhatAdmissionAddedAndAutoscalersAreCopied(t *testing.T) {
	g := NewWithT(t)
	const containers = `"containers":[{"name":"main","image":"pause"}]`
	autoscaler := func(name string) string {
		return `{"apiVersion":"autoscaling/v2","kind":"HorizontalPodAutoscaler","metadata":{"name":"` + name + `","namespace":"shop"},
			"spec":{"minReplicas":2,"maxReplicas":9,
			"scaleTargetRef":{"apiVersion":"apps/v1","kind":"StatefulSet","name":"` + name + `"},
			"metrics":[{"type":"External","external":{"metric":{"name":"private"}}}]}}`
	}
	im, err := Read(t.Context(), serve(t, map[string][]string{
		"nodes":        twoNodes,
		"statefulsets": {`{"apiVersion":"apps/v1","kind":"StatefulSet","metadata":{"name":"db","namespace":"shop","uid":"1"},"spec":{"template":{"spec":{` + containers + `}}}}`},
		"pods": {`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"db-0","namespace":"shop","ownerReferences":[{"uid":"1","controller":true}]},"spec":{` + containers + `,
			"tolerations":[{"key":"spot","operator":"Exists"},{"key":"node.kubernetes.io/not-ready","tolerationSeconds":300}]}}`},
		"horizontalpodautoscalers": {autoscaler("db"), autoscaler("elsewhere")},
	}), Options{Name: "copy"})
	g.Expect(err).To(Succeed())
	text, _ := written(t, im)
	g.Expect(text).To(And(ContainSubstring("key: spot"), Not(ContainSubstring("not-ready")), ContainSubstring("minReplicas: 2")))
	g.Expect(strings.Count(text, "kind: HorizontalPodAutoscaler")).To(Equal(1))
}
