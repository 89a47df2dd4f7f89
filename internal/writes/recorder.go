// Package writes records what a Go test's own clients change in its clusters, and sends the same
// to other clusters.
package writes

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/landfall/landfall/clusters"
)

// Recorder stands between clients and the API servers of a fleet. It passes on every request and
// every answer unchanged.
type Recorder struct {
	fronts []*front

	mu     sync.Mutex
	writes []*Write
}

// front is a cluster whose configuration and kubeconfig lead to a proxy on loopback.
type front struct {
	clusters.Cluster
	recorder   *Recorder
	server     *http.Server
	config     *rest.Config
	kubeconfig string
	upstream   *url.URL
	// admin is for requests with the proxy's own token, and anonymous for those with any other.
	admin, anonymous http.RoundTripper
}

// Record starts a proxy for each cluster.
func Record(fleet []clusters.Cluster) (*Recorder, error) {
	r := &Recorder{}
	for _, cluster := range fleet {
		f := &front{Cluster: cluster, recorder: r, server: &http.Server{ErrorLog: log.New(io.Discard, "", 0)}}
		r.fronts = append(r.fronts, f)
		if err := f.start(); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

// Clusters returns the fleet as clients are to see it.
func (r *Recorder) Clusters() (fleet []clusters.Cluster) {
	for _, f := range r.fronts {
		fleet = append(fleet, f)
	}
	return fleet
}

// Take returns the writes since its last call, in the order of their answers.
func (r *Recorder) Take() []*Write {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.writes
	r.writes = nil
	return taken
}

func (r *Recorder) add(w *Write) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.writes = append(r.writes, w)
}

// Close drops every connection, and removes the kubeconfigs.
func (r *Recorder) Close() (err error) {
	for _, f := range r.fronts {
		err = errors.Join(err, f.server.Close(), os.RemoveAll(f.kubeconfig))
	}
	return err
}

func (f *front) start() (err error) {
	direct := f.Cluster.RESTConfig()
	// A connection for exec or port-forward can only be upgraded from HTTP/1.1.
	direct.NextProtos, direct.DisableCompression = []string{"http/1.1"}, true
	if f.upstream, err = url.Parse(direct.Host); err != nil {
		return err
	}
	if f.admin, err = rest.TransportFor(direct); err != nil {
		return err
	}
	if f.anonymous, err = rest.TransportFor(rest.AnonymousClientConfig(direct)); err != nil {
		return err
	}
	certificate, err := selfSigned()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})
	f.config = &rest.Config{
		Host: "https://" + listener.Addr().String(), BearerToken: rand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAData: authority}, QPS: -1, DisableCompression: true,
	}
	f.server.Handler, f.server.TLSConfig = f, &tls.Config{Certificates: []tls.Certificate{certificate}}
	go func() { _ = f.server.ServeTLS(listener, "", "") }()
	return f.writeKubeconfig()
}

func selfSigned() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
	}
	template.Subject.CommonName = "landfall"
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, err
}

// writeKubeconfig puts it beside the cluster's own, in a folder that is private and goes with the fleet.
func (f *front) writeKubeconfig() error {
	file, err := clientcmd.LoadFromFile(f.Cluster.Kubeconfig())
	if err != nil {
		return err
	}
	for name := range file.Clusters {
		file.Clusters[name] = &clientcmdapi.Cluster{Server: f.config.Host, CertificateAuthorityData: f.config.CAData, DisableCompression: true}
	}
	for name := range file.AuthInfos {
		file.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: f.config.BearerToken}
	}
	f.kubeconfig = f.Cluster.Kubeconfig() + ".recorded"
	return clientcmd.WriteToFile(*file, f.kubeconfig)
}

// RESTConfig implements [clusters.Cluster].
func (f *front) RESTConfig() *rest.Config { return rest.CopyConfig(f.config) }

// Kubeconfig implements [clusters.Cluster].
func (f *front) Kubeconfig() string { return f.kubeconfig }

// AddNodes implements [clusters.Cluster].
func (f *front) AddNodes(ctx context.Context, nodes []clusters.Node) error {
	f.recorder.add(&Write{Cluster: f.Name(), title: "Cluster.AddNodes", obstacle: "it is no request to the API server"})
	return f.Cluster.AddNodes(ctx, nodes)
}

// RemoveNodes implements [clusters.Cluster].
func (f *front) RemoveNodes(ctx context.Context, names []string) error {
	w := &Write{Cluster: f.Name(), title: "Cluster.RemoveNodes", obstacle: "it is no request to the API server"}
	w.document = map[string]any{"nodes": slices.Clone(names)}
	f.recorder.add(w)
	return f.Cluster.RemoveNodes(ctx, names)
}

func (f *front) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	credentials := request.Header.Get("Authorization")
	if credentials == "" {
		http.Error(response, "Unauthorized", http.StatusUnauthorized)
		return
	}
	proxy := &httputil.ReverseProxy{
		Transport: f.anonymous, FlushInterval: -1, ErrorLog: f.server.ErrorLog,
		Rewrite: func(proxied *httputil.ProxyRequest) { proxied.SetURL(f.upstream) },
	}
	asAdmin := subtle.ConstantTimeCompare([]byte(credentials), []byte("Bearer "+f.config.BearerToken)) == 1
	if asAdmin {
		request.Header.Del("Authorization")
		proxy.Transport = f.admin
	}
	if !isWrite(request) {
		proxy.ServeHTTP(response, request)
		return
	}
	w, err := f.read(request, asAdmin)
	if err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
		return
	}
	// A write is in the record before its client hears of it, and so before that client's next call.
	proxy.ModifyResponse = func(answer *http.Response) error {
		if w.hadNoEffect(answer.StatusCode) {
			return nil
		}
		err := w.answered(answer)
		if err == nil {
			f.recorder.add(w)
		}
		return err
	}
	proxy.ErrorHandler = func(response http.ResponseWriter, _ *http.Request, err error) {
		w.obstacle = "it got no answer, so it may or may not have been made"
		f.recorder.add(w)
		http.Error(response, err.Error(), http.StatusBadGateway)
	}
	proxy.ServeHTTP(response, request)
}
