package writes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// Write is one request that changed a cluster or was refused, in a form that other clusters can take.
type Write struct {
	Cluster string
	// Pod is the Pod that it names, if a controller made up that name.
	Pod *corev1.Pod

	// title names it in messages, and obstacle says why it cannot be sent again.
	title, obstacle string
	method          string
	url             url.URL
	header          http.Header
	// document is the body, if that is an object. Any other is in body, as it came.
	document map[string]any
	body     []byte
	code     int
}

var (
	// These store nothing that a placement or an admission depends on.
	harmless = regexp.MustCompile(`^/apis/(authentication|authorization|coordination|events)\.k8s\.io/|` +
		`^/api/v1/namespaces/[^/]+/(events(/|$)|(pods|services)/[^/]+/(exec|attach|portforward|proxy)|serviceaccounts/[^/]+/token)`)
	podPath     = regexp.MustCompile(`^/api/v1/namespaces/[^/]+/pods/[^/]+`)
	versionPath = regexp.MustCompile(`^/apis/([^/]+/[^/]+)`)
)

func isWrite(r *http.Request) bool {
	methods := []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	return slices.Contains(methods, r.Method) && !harmless.MatchString(r.URL.Path)
}

func (w *Write) String() string {
	if w.Cluster == "" {
		return w.title
	}
	return w.title + " in " + w.Cluster
}

// Text has all that the write mentions, and the API group that tells whether it is about a policy.
func (w *Write) Text() *unstructured.Unstructured {
	query, _ := url.QueryUnescape(w.url.RawQuery)
	text := map[string]any{"path": w.url.Path, "query": query, "document": w.document, "body": string(w.body)}
	if version := versionPath.FindStringSubmatch(w.url.Path); version != nil {
		text["apiVersion"] = version[1]
	}
	return &unstructured.Unstructured{Object: text}
}

// read is called before the request is passed on, and leaves its body to be read again.
func (f *front) read(r *http.Request, asAdmin bool) (*Write, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	w := &Write{Cluster: f.Name(), title: r.Method + " " + r.URL.Path, method: r.Method, url: *r.URL, header: http.Header{}}
	for name, values := range r.Header {
		if name == "Content-Type" || name == "User-Agent" || strings.HasPrefix(name, "Impersonate-") {
			w.header[name] = slices.Clone(values)
		}
	}
	if w.document = decode(body); w.document == nil {
		w.body = body
	} else if r.Method != http.MethodPatch {
		w.header.Set("Content-Type", runtime.ContentTypeJSON)
	}
	if !asAdmin {
		w.obstacle = "its token is valid in these clusters only"
		return w, nil
	}
	if path := podPath.FindString(r.URL.Path); path != "" {
		w.Pod = generated(f.get(r.Context(), path))
	}
	if version, _, _ := unstructured.NestedString(w.document, "metadata", "resourceVersion"); version != "" && r.Method == http.MethodPut {
		w.asPatchOf(f.get(r.Context(), r.URL.Path))
	}
	for _, field := range [][]string{
		{"metadata", "uid"}, {"metadata", "resourceVersion"}, {"preconditions"}, {"deleteOptions", "preconditions"},
	} {
		unstructured.RemoveNestedField(w.document, field...)
	}
	return w, nil
}

// decode returns nil for what is no object, or is in protobuf and of a kind that client-go lacks.
func decode(body []byte) (document map[string]any) {
	if !bytes.HasPrefix(body, []byte("k8s\x00")) {
		text, _ := yaml.YAMLToJSON(body)
		_ = kjson.Unmarshal(text, &document)
		return document
	}
	object, kind, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return nil
	}
	object.GetObjectKind().SetGroupVersionKind(*kind)
	document, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	return document
}

// get returns an object as JSON, or nil.
func (f *front) get(ctx context.Context, path string) []byte {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.upstream.JoinPath(path).String(), nil)
	if err != nil {
		return nil
	}
	answer, err := f.admin.RoundTrip(request)
	if err != nil {
		return nil
	}
	defer func() { _ = answer.Body.Close() }()
	stored, err := io.ReadAll(answer.Body)
	if err != nil || answer.StatusCode != http.StatusOK {
		return nil
	}
	return stored
}

func generated(stored []byte) *corev1.Pod {
	var pod corev1.Pod
	if json.Unmarshal(stored, &pod) != nil || pod.GenerateName == "" {
		return nil
	}
	if owner := metav1.GetControllerOf(&pod); owner == nil || owner.Kind == "StatefulSet" {
		return nil
	}
	return &pod
}

// asPatchOf keeps only what an update changes. The rest was read from these clusters, and is not
// true of others. If the update succeeds, its version proves that stored is what the client read.
func (w *Write) asPatchOf(stored []byte) {
	wanted, _ := json.Marshal(w.document) // it was decoded from the like
	patch, err := jsonpatch.CreateMergePatch(stored, wanted)
	if err != nil {
		return
	}
	w.method, w.document = http.MethodPatch, decode(patch)
	w.header.Set("Content-Type", string(types.MergePatchType))
	unstructured.RemoveNestedField(w.document, "metadata", "managedFields")
	unstructured.RemoveNestedField(w.document, "apiVersion")
	unstructured.RemoveNestedField(w.document, "kind")
}

// hadNoEffect is true of a stranger's request, and of one that lost a race and is to be made again.
func (w *Write) hadNoEffect(code int) bool {
	return code == http.StatusUnauthorized || code == http.StatusConflict && w.method != http.MethodPost
}

// answered notes the answer, and the name that the API server made up, which later writes will use.
func (w *Write) answered(answer *http.Response) error {
	w.code = answer.StatusCode
	sent := unstructured.Unstructured{Object: w.document}
	if w.code != http.StatusCreated || sent.GetName() != "" || sent.GetGenerateName() == "" {
		return nil
	}
	body, err := io.ReadAll(answer.Body)
	err = cmp.Or(err, answer.Body.Close())
	answer.Body = io.NopCloser(bytes.NewReader(body))
	sent.SetName((&unstructured.Unstructured{Object: decode(body)}).GetName())
	return err
}
