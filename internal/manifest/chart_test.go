package manifest_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/landfall/landfall/internal/manifest"
)

const chartYAML = "apiVersion: v2\nname: shop\nversion: 1.2.3\n"

// inChart writes the chart c, with these files beside or in place of its own.
func inChart(t *testing.T, files map[string]string) {
	t.Helper()
	all := map[string]string{"c/Chart.yaml": chartYAML}
	maps.Copy(all, files)
	inFolder(t, all)
}

func names(objects []manifest.Object) string {
	var list []string
	for _, object := range objects {
		list = append(list, object.GetName())
	}
	return strings.Join(list, " ")
}

func hook(name, events string, weight int) string {
	const text = "---\napiVersion: v1\nkind: Pod\nmetadata: {name: %s, annotations: {helm.sh/hook: '%s', helm.sh/hook-weight: '%d'}}\n"
	return fmt.Sprintf(text, name, events, weight)
}

func TestChartIsInHelmsOrder(t *testing.T) {
	g := NewWithT(t)
	inChart(t, map[string]string{
		"c/crds/a.yaml":         configMap("definition"),
		"c/templates/NOTES.txt": "Thanks: {{ .Release.Name }}: bye",
		"c/templates/a.yaml":    "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: lost, name: app}\n---\n# nothing\n---\n" + configMap("map"),
		"c/templates/b.yaml": hook("after", "post-install", 0) + hook("second", "pre-install", 1) + hook("first", "pre-install", -1) +
			hook("upgrade", "pre-upgrade", 0) + hook("test", "test", 0) + hook("delete", "pre-delete", 0),
	})
	set, err := manifest.Read("c")
	g.Expect(err).To(Succeed())
	g.Expect(names(set.Objects)).To(Equal("definition first second map app after"))
	g.Expect(set.Objects[3].Source.File).To(Equal("c/templates/a.yaml"))
	upgrade, err := set.Objects[0].Chart.Render(manifest.Target{Revision: 2, Version: "v1.36.0"})
	g.Expect(err).To(Succeed())
	g.Expect(names(upgrade.All())).To(Equal("definition upgrade map app"))
}

func TestChartSeesItsTarget(t *testing.T) {
	g := NewWithT(t)
	inChart(t, map[string]string{
		"c/Chart.yaml": chartYAML + "kubeVersion: '>=1.30.0-0'\n",
		"c/templates/a.yaml": configMap(`"{{ .Release.Namespace }}-{{ .Capabilities.KubeVersion.Minor }}"`) +
			`{{ if not (.Capabilities.APIVersions.Has "a.test/v1") }}{{ fail "install a.test first" }}{{ end }}`,
	})
	set, err := manifest.Read("c")
	g.Expect(err).To(Succeed(), "only the cluster can say whether the chart is right to fail")
	chart := set.Objects[0].Chart
	target := manifest.Target{Namespace: "n", Revision: 1, Version: "v1.31.2", APIs: []string{"a.test/v1"}}
	rendering, err := chart.Render(target)
	g.Expect(err).To(Succeed())
	g.Expect(names(rendering.Objects)).To(Equal("n-31"))
	g.Expect(chart.Render(target)).To(BeIdenticalTo(rendering))
	g.Expect(names(chart.Rendered())).To(Equal("n-31"))
	target.APIs = nil
	g.Expect(chart.Render(target)).Error().To(MatchError("c/templates/a.yaml:4: install a.test first"))
	target.Version = "v1.29.0"
	g.Expect(chart.Render(target)).Error().To(MatchError(ContainSubstring("needs Kubernetes >=1.30.0-0")))
}

func TestRandomValuesAreFixed(t *testing.T) {
	g := NewWithT(t)
	secret := configMap("secret") + `data:
  {{- $leaf := genSignedCert "a" nil (list "a") 1 (genCA "ca" 1) }}
  cert: {{ quote $leaf.Cert }}
  key: {{ quote $leaf.Key }}
  others: {{ list (randAlphaNum 9) (randAlpha 9) (randNumeric 9) (randAscii 9) (randBytes 9) (randInt 0 999999) uuidv4 now
    (shuffle "abcdefghij") (bcrypt "a") (htpasswd "a" "b") (genPrivateKey "rsa") (genSelfSignedCert "a" nil nil 1)
    (encryptAES "key" "text" | tuple (genCAWithKey "a" 1 (genPrivateKey "rsa"))) (keys (dict "a" 1 "b" 2 "c" 3 "d" 4 "e" 5)) | quote }}
`
	render := func(other string) map[string]any {
		inChart(t, map[string]string{"c/templates/m.yaml": secret, "c/templates/a.yaml": other, "c/templates/z.yaml": other})
		set, err := manifest.Read("c")
		g.Expect(err).To(Succeed())
		return set.Objects[0].Object["data"].(map[string]any)
	}
	data := render("")
	g.Expect(render("# {{ randAlphaNum 5 }}")).To(Equal(data))
	g.Expect(tls.X509KeyPair([]byte(data["cert"].(string)), []byte(data["key"].(string)))).Error().To(Succeed())
}

func TestChartValues(t *testing.T) {
	g := NewWithT(t)
	inChart(t, map[string]string{
		"c/values.yaml":      "a: own\nb: own\nc: own\ngone: own\nlist: [own]\n",
		"c/templates/a.yaml": configMap(`"{{ .Values.a }}-{{ .Values.b }}-{{ .Values.c }}-{{ .Values.gone }}-{{ join "." .Values.list }}"`),
		"one.yaml":           "b: one\nc: one\ngone: null\nlist: [x, z]",
		"two.yaml":           "\ufeffc: lost\r\nc: two\r\n",
	})
	all, assigned, err := manifest.MergeValues([]string{"one.yaml", "two.yaml"}, []string{"a=set,list[1]=w"})
	g.Expect(err).To(Succeed())
	g.Expect(assigned).To(Equal(manifest.Values{"a": "set", "list": []any{"x", "w"}}))
	set, err := manifest.Reader{Values: all}.Read("c")
	g.Expect(err).To(Succeed())
	g.Expect(names(set.Objects)).To(Equal("set-one-two--x.w"))
}

func TestChartDependencies(t *testing.T) {
	g := NewWithT(t)
	inChart(t, map[string]string{
		"c/Chart.yaml": chartYAML + `dependencies:
  - {name: near, version: 1.x, repository: "file://../near", alias: nearby}
  - {name: far, version: 1.0.0, repository: "https://charts.invalid", condition: far.enabled, alias: far}`,
		"c/values.yaml":         "far: {enabled: false}",
		"near/Chart.yaml":       "apiVersion: v2\nname: near\nversion: 1.0.0\n",
		"near/templates/a.yaml": configMap("{{ .Chart.Name }}"),
	})
	set, err := manifest.Read("c")
	g.Expect(err).To(Succeed())
	g.Expect(names(set.Objects)).To(Equal("nearby"))
	g.Expect(set.Files).To(ContainElement(HaveSuffix("near/templates/a.yaml")))
	reader := manifest.Reader{Values: manifest.Values{"far": map[string]any{"enabled": true}}}
	_, err = reader.Read("c")
	g.Expect(err).To(MatchError(ContainSubstring("c: shop needs far in its charts folder")))
}

func TestChartErrors(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"c/templates/a.yaml:2: set host":                 {"c/templates/a.yaml": "\n{{ required \"set host\" .Values.host }}"},
		"c/templates/a.yaml:1: function \"nope\"":        {"c/templates/a.yaml": "{{ nope }}"},
		"c/templates/a.yaml: its output is not valid":    {"c/templates/a.yaml": "a: b: hush"},
		"c/templates/a.yaml: the object has no metadata": {"c/templates/a.yaml": "apiVersion: v1\nkind: Pod"},
		"c: a library chart":                             {"c/Chart.yaml": chartYAML + "type: library"},
		"'/password': the value does not match": {
			"c/values.yaml": "password: hush", "c/values.schema.json": `{"properties": {"password": {"pattern": "^[0-9]+$"}}}`,
		},
	} {
		inChart(t, files)
		_, err := manifest.Read("c")
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("hush")))))
	}
}

func archiveOf(t *testing.T, files map[string]string) []byte {
	t.Helper()
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	archive := tar.NewWriter(zipped)
	for name, text := range files {
		_ = archive.WriteHeader(&tar.Header{Name: "shop/" + name, Size: int64(len(text)), Mode: 0o644})
		_, _ = archive.Write([]byte(text))
	}
	NewWithT(t).Expect([]error{archive.Close(), zipped.Close()}).To(HaveEach(Succeed()))
	return data.Bytes()
}

// chartServer is a repository and a registry on loopback, with the chart shop in both.
func chartServer(t *testing.T, archive []byte) (host string, requests *atomic.Int32) {
	for _, name := range []string{"LANDFALL_CACHE", "HELM_CONFIG_HOME", "DOCKER_CONFIG"} {
		t.Setenv(name, t.TempDir())
	}
	digest := func(data string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(data))) }
	describe := func(kind, data string) string {
		return fmt.Sprintf(`{"mediaType": "application/vnd.cncf.helm.%s", "digest": %q, "size": %d}`, kind, digest(data), len(data))
	}
	config := `{"name": "shop", "version": "1.2.3"}`
	image := fmt.Sprintf(`{"schemaVersion": 2, "config": %s, "layers": [%s]}`,
		describe("config.v1+json", config), describe("chart.content.v1.tar+gzip", string(archive)))
	pages := map[string]string{
		"/repo/index.yaml": fmt.Sprintf("entries: {shop: [{version: 1.2.3, urls: [shop.tgz], digest: %q}, {version: 1.0.0, urls: [shop.tgz], digest: a}]}",
			digest(string(archive))[len("sha256:"):]),
		"/repo/shop.tgz":                            string(archive),
		"/repo/page.tgz":                            "<html>",
		"/v2/shop/manifests/1.2.3":                  image,
		"/v2/shop/manifests/" + digest(image):       image,
		"/v2/shop/blobs/" + digest(config):          config,
		"/v2/shop/blobs/" + digest(string(archive)): string(archive),
	}
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		page, found := pages[r.URL.Path]
		if !found {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		w.Header().Set("Docker-Content-Digest", digest(page))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(page))
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), requests
}

func TestChartIsFetchedOnce(t *testing.T) {
	g := NewWithT(t)
	archive := archiveOf(t, map[string]string{"Chart.yaml": chartYAML, "templates/a.yaml": configMap("fetched")})
	host, requests := chartServer(t, archive)
	inFolder(t, map[string]string{"shop.tgz": string(archive)})
	repo := "http://" + host + "/repo"
	for name, reader := range map[string]manifest.Reader{
		"shop.tgz": {}, "shop": {Repo: repo, Version: "1.2.3"}, repo + "/shop.tgz": {}, "oci://" + host + "/shop:1.2.3": {},
	} {
		set, err := reader.Read(name)
		g.Expect(err).To(Succeed())
		g.Expect(names(set.Objects)).To(Equal("fetched"))
		requests.Store(0)
		g.Expect(reader.Read(name)).Error().To(Succeed())
		g.Expect(requests.Load()).To(BeZero(), name)
	}
	for want, reader := range map[string]manifest.Reader{
		"exact version": {Repo: repo, Version: "1.x"}, "lacks that version": {Repo: repo, Version: "9.9.9"},
		"does not have the digest": {Repo: repo, Version: "1.0.0"}, "404": {Repo: "http://me:hush@" + host, Version: "1.2.3"},
	} {
		g.Expect(reader.Read("shop")).Error().To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("hush")))))
	}
	g.Expect(manifest.Read(repo + "/page.tgz")).Error().To(MatchError(ContainSubstring("the answer is no chart")))
}

func TestChartFetchesNothingByItself(t *testing.T) {
	g := NewWithT(t)
	host, requests := chartServer(t, nil)
	inChart(t, map[string]string{
		"c/values.schema.json": `{"properties": {"a": {"$ref": "http://` + host + `/schema.json"}}}`,
		"c/templates/a.yaml":   configMap("a"),
		"d/Chart.yaml":         chartYAML + `dependencies: [{name: shop, version: 1.2.3, repository: "http://` + host + `/repo"}]`,
	})
	set, err := manifest.Read("c")
	g.Expect(err).To(Succeed())
	g.Expect(set.Notes).To(ConsistOf(HaveField("Message", ContainSubstring("were not checked"))))
	_, err = manifest.Read("d")
	g.Expect(err).To(MatchError(ContainSubstring("needs shop")))
	g.Expect(requests.Load()).To(BeZero())
}

func TestFolderOfPolicies(t *testing.T) {
	g := NewWithT(t)
	inFolder(t, map[string]string{
		"p/a/policy.yaml": configMap("a"), "p/a/artifacthub-pkg.yml": "name: a\nversion: 1.0.0", "p/a/.chainsaw-test/bad.yaml": configMap("hidden"),
		"p/b/policy.yaml": configMap("b"), "p/b/bad-pod.yaml": configMap("sample"), "p/b/README.md": "# b", "p/list.json": "[1]",
		"p/b/kyverno-test.yaml": "apiVersion: cli.kyverno.io/v1alpha1\nkind: Test\npolicies: [policy.yaml]\nresources: [bad-pod.yaml]",
		"p/c/Chart.yaml":        chartYAML, "p/c/templates/a.yaml": configMap("{{ .Release.Name }}"),
		"p/lib/Chart.yaml":  chartYAML + "type: library",
		"p/x.scenario.yaml": "apiVersion: landfall.test/v1\nkind: Scenario",
	})
	g.Expect(os.Symlink("..", "p/a/up")).To(Succeed())
	set, err := manifest.Read("p")
	g.Expect(err).To(Succeed())
	g.Expect(names(set.Objects)).To(Equal("a b shop"))
	g.Expect(set.Notes).To(ConsistOf(HaveField("Message", HaveSuffix("p/b/kyverno-test.yaml and 2 more"))))

	for _, broken := range []string{"apiVerison: v1\nkind: Pod\nmetadata: {name: a}", "spec: {}", "a: b: c"} {
		g.Expect(os.WriteFile("p/a/policy.yaml", []byte(broken), 0o600)).To(Succeed())
		_, err = manifest.Read("p")
		g.Expect(err).To(MatchError(HavePrefix("p/a/policy.yaml:1: ")), "a typo must not drop a policy")
	}
}

func TestParentOfALinkedFolder(t *testing.T) {
	g := NewWithT(t)
	inFolder(t, map[string]string{"real/tests/s.yaml": "", "real/a.yaml": configMap("right"), "a.yaml": configMap("wrong")})
	g.Expect(os.Symlink("real/tests", "link")).To(Succeed())
	read := func(path string) string {
		set, err := manifest.Read(path)
		g.Expect(err).To(Succeed())
		return names(set.Objects)
	}
	g.Expect(manifest.Join("real/tests", "../a.yaml")).To(Equal("real/a.yaml"))
	g.Expect(read(manifest.Join("link", "../a.yaml"))).To(Equal("right"))
	t.Chdir(manifest.Absolute("link"))
	g.Expect(read(manifest.Absolute("../a.yaml"))).To(Equal("right"))
}
