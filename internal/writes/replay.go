package writes

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/internal/engine/api"
)

// ReplayError says why other clusters cannot be given a write.
type ReplayError struct {
	Write  *Write
	Reason string
}

func (e *ReplayError) Error() string {
	return fmt.Sprintf("the client's write %s cannot be replayed: %s", e.Write, e.Reason)
}

// Obstacle returns a [*ReplayError] if it is known beforehand that a replay would fail.
func (w *Write) Obstacle() error {
	if w.obstacle == "" {
		return nil
	}
	return &ReplayError{w, w.obstacle}
}

var uidField = regexp.MustCompile(`"uid":\s*"([0-9a-f-]{36})"`)

// Replay sends the write to another cluster, and checks that it gets the same answer. If it names
// a [Write.Pod], standIn is the name of the Pod that takes its place.
func (w *Write) Replay(ctx context.Context, cluster clusters.Cluster, standIn string) error {
	body, err := w.bodyFor(ctx, cluster)
	if err != nil {
		return err
	}
	config, target := cluster.RESTConfig(), w.url
	if w.Pod != nil {
		target.Path = strings.Replace(target.Path, "/pods/"+w.Pod.Name, "/pods/"+standIn, 1)
		body = bytes.ReplaceAll(body, []byte(`"`+w.Pod.Name+`"`), []byte(`"`+standIn+`"`))
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, w.method, config.Host+target.RequestURI(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = w.header.Clone()
	answer, err := client.Do(request)
	if err != nil {
		return err
	}
	// The API server's message may quote a Secret, so only its code is shown.
	if refused := max(answer.StatusCode, w.code) >= http.StatusBadRequest; refused && answer.StatusCode != w.code {
		err = &ReplayError{w, fmt.Sprintf("it got the answer %d %s here, and %s in another outcome",
			w.code, http.StatusText(w.code), answer.Status)}
	}
	_ = answer.Body.Close()
	return err
}

// bodyFor gives each owner the UID that it has in the cluster. With a wrong one, the garbage
// collector would remove the object without a word.
func (w *Write) bodyFor(ctx context.Context, cluster clusters.Cluster) ([]byte, error) {
	body := w.body
	if w.document != nil {
		body, _ = json.Marshal(w.document) // it was decoded from the like
	}
	uids := map[string]string{}
	for _, owner := range (&unstructured.Unstructured{Object: w.document}).GetOwnerReferences() {
		uid, err := w.uidOf(ctx, cluster, owner)
		if err != nil {
			return nil, err
		}
		uids[string(owner.UID)] = uid
	}
	for _, field := range uidField.FindAllSubmatch(body, -1) {
		old := field[1]
		if uids[string(old)] == "" {
			return nil, &ReplayError{w, "it has the UID " + string(old) + ", which means nothing in other clusters"}
		}
		body = bytes.ReplaceAll(body, old, []byte(uids[string(old)]))
	}
	return body, nil
}

var namespacePath = regexp.MustCompile(`/namespaces/([^/]+)/|$`)

// uidOf is empty if the cluster has no such object.
func (w *Write) uidOf(ctx context.Context, cluster clusters.Cluster, owner metav1.OwnerReference) (string, error) {
	client, err := api.New(cluster)
	if err != nil {
		return "", err
	}
	kind, err := client.KindFor(ctx, schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind))
	if err != nil {
		return "", &ReplayError{w, err.Error()}
	}
	stored, err := client.Get(ctx, api.TargetOf(kind, namespacePath.FindStringSubmatch(w.url.Path)[1], owner.Name))
	return string((&unstructured.Unstructured{Object: decode(stored)}).GetUID()), err
}
