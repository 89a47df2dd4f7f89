package components

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// childVariable turns the test binary into a run that gets the component it names, for the tests that kill a
// run or need one that is not root.
const childVariable = "LANDFALL_TEST_GET"

func TestMain(m *testing.M) {
	run := func() error { return runWithFakeProxy(m) }
	if request := os.Getenv(childVariable); request != "" {
		run = func() error { return runChild(strings.Fields(request)) }
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runChild(request []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	store, err := Open(Options{})
	if err == nil {
		_, err = store.Get(ctx, Component(request[0]), request[1], request[2:]...)
	}
	return err
}

func runWithFakeProxy(m *testing.M) (err error) {
	dir, err := os.MkdirTemp("", "landfall-proxy-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, exec.Command("chmod", "-R", "u+w", dir).Run(), os.RemoveAll(dir)) }()
	for _, fake := range fakeModules() {
		err = errors.Join(err, fake.publish(filepath.Join(dir, "proxy")))
	}
	for name, value := range map[string]string{
		"GOPROXY": "file://" + filepath.Join(dir, "proxy"), "GOMODCACHE": filepath.Join(dir, "modules"),
		"GOSUMDB": "off", "GONOPROXY": "none", "GOTOOLCHAIN": "local", "LANDFALL_CACHE": filepath.Join(dir, "cache"),
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err == nil && m.Run() != 0 {
		return errors.New("tests failed")
	}
	return err
}

// fakeModule has the path and the shape of a real module, and compiles at once.
type fakeModule struct {
	path, version string
	goMod         string // after the module line
	files         map[string]string
}

// printing is a main package that prints an expression, with the import named v.
func printing(pkg, expression string) string {
	return fmt.Sprintf("package main\nimport (\"os\"; v %q)\nfunc main() { os.Stdout.WriteString(%s) }\n", pkg, expression)
}

func fakeModules() []fakeModule {
	const goLine = "go 1.22\n"
	const kubeVersion = "package version\nvar gitVersion, gitMajor, gitMinor = \"v0.0.0-master\", \"\", \"\"\n" +
		"func Get() string { return gitVersion + \" \" + gitMajor + \" \" + gitMinor }\n"
	var fakes []fakeModule
	for _, patch := range []string{"90.2", "90.10", "90.11-rc.0", "91.0"} {
		server := printing("k8s.io/component-base/version", `"Kubernetes " + v.Get()`)
		fakes = append(fakes,
			fakeModule{"k8s.io/component-base", "0." + patch, goLine, map[string]string{"version/v.go": kubeVersion}},
			fakeModule{"k8s.io/client-go", "0." + patch, goLine, map[string]string{"pkg/version/v.go": kubeVersion}},
			fakeModule{"k8s.io/kubernetes", "1." + patch, goLine + `
require (
	k8s.io/client-go v0.0.0
	k8s.io/component-base v0.0.0
)
replace (
	k8s.io/client-go => ./staging/src/k8s.io/client-go
	k8s.io/component-base => ./staging/src/k8s.io/component-base
)`, map[string]string{
				"cmd/kube-apiserver/main.go":          server,
				"cmd/kube-controller-manager/main.go": server,
				"cmd/kube-scheduler/main.go":          server,
				"cmd/kubectl/main.go":                 printing("k8s.io/client-go/pkg/version", `"Client " + v.Get()`),
				"cmd/kubeadm/main.go":                 "package main\nfunc main() { doesNotCompile() }\n",
			}})
	}
	return append(fakes,
		fakeModule{"k8s.io/kubernetes", "1.89.0", "go 1.999.0\n", map[string]string{"doc.go": "package kubernetes\n"}},
		fakeModule{"go.etcd.io/etcd/server/v3", DefaultEtcd, goLine + "replace go.etcd.io/etcd/api/v3 => ../api\n", map[string]string{
			"main.go": printing("runtime", `"etcd Version: `+DefaultEtcd+` " + v.GOOS`),
		}},
		fakeModule{"sigs.k8s.io/kwok", "0.1.0", goLine, map[string]string{"doc.go": "package kwok\n"}},
		fakeModule{"sigs.k8s.io/kwok", DefaultKwok, goLine, map[string]string{
			"pkg/consts/consts.go":               "package consts\nvar Version = \"0.0.0\"\n",
			"cmd/kwok/main.go":                   printing("sigs.k8s.io/kwok/pkg/consts", "v.Version"),
			"kustomize/stage/pod/fast/pod.yaml":  "from the module",
			"kustomize/stage/node/fast/one.yaml": "",
			"kustomize/other.yaml":               "",
		}},
		fakeModule{"github.com/karmada-io/karmada", DefaultKarmada, goLine, map[string]string{
			"pkg/version/v.go":                kubeVersion,
			"cmd/webhook/main.go":             printing("github.com/karmada-io/karmada/pkg/version", "v.Get()"),
			"charts/karmada/_crds/bases.yaml": "",
			"artifacts/deploy/webhook.yaml":   "",
		}},
		fakeModule{"example.com/fork", "1.0.0", goLine, map[string]string{"name.go": "package admission\nconst Name = \"fork\"\n"}},
		fakeModule{"github.com/kyverno/kyverno", DefaultKyverno,
			goLine + "require example.com/admission v1.0.0\nreplace example.com/admission => example.com/fork v1.0.0\n", map[string]string{
				"pkg/version/v.go":                   "package version\nvar BuildVersion string\n",
				"cmd/kyverno/main.go":                printing("github.com/kyverno/kyverno/pkg/version", "v.BuildVersion"),
				"cmd/reports-controller/main.go":     printing("example.com/admission", "v.Name"),
				"config/install-latest-testing.yaml": "",
				"charts/kyverno/values.yaml":         "",
			}},
	)
}

// publish adds the module to a file:// proxy.
func (f fakeModule) publish(proxy string) error {
	goMod := "module " + f.path + "\n" + f.goMod + "\n"
	f.files["go.mod"] = goMod
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, content := range f.files {
		member, err := writer.Create(path.Join(f.path+"@"+tag(f.version), name))
		if err != nil {
			return err
		}
		if _, err := member.Write([]byte(content)); err != nil {
			return err
		}
	}
	dir := filepath.Join(proxy, f.path, "@v")
	listed, _ := os.ReadFile(filepath.Join(dir, "list")) // absent for the first version
	base := filepath.Join(dir, tag(f.version))
	return errors.Join(writer.Close(), os.MkdirAll(dir, 0o755),
		os.WriteFile(base+".zip", archive.Bytes(), 0o644),
		os.WriteFile(base+".mod", []byte(goMod), 0o644),
		os.WriteFile(base+".info", fmt.Appendf(nil, `{"Version": %q}`, tag(f.version)), 0o644),
		os.WriteFile(filepath.Join(dir, "list"), append(listed, tag(f.version)+"\n"...), 0o644))
}

// watchedStore is a store that keeps its events.
type watchedStore struct {
	*Store
	mu     sync.Mutex
	events []Event
}

func openStore(t testing.TB, dir string) *watchedStore {
	t.Helper()
	watched := new(watchedStore)
	var err error
	watched.Store, err = Open(Options{Dir: dir, Progress: func(e Event) {
		watched.mu.Lock()
		defer watched.mu.Unlock()
		watched.events = append(watched.events, e)
	}})
	must(t, err)
	return watched
}

func (w *watchedStore) seen(kind EventKind) []Event {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.events), func(e Event) bool { return e.Kind != kind })
}

func (w *watchedStore) mustGet(t testing.TB, c Component, version string, programs ...string) Install {
	t.Helper()
	install, err := w.Get(t.Context(), c, version, programs...)
	must(t, err)
	return install
}

// plant installs scripts without a build.
func (w *watchedStore) plant(t testing.TB, platform string, c Component, version string) slot {
	t.Helper()
	at, names := w.slot(platform, c, version), c.files(c.DefaultPrograms())
	for _, name := range names {
		writeScript(t, filepath.Join(at.work(), name), "echo planted")
	}
	must(t, errors.Join(at.commit(names, false), os.RemoveAll(at.work())))
	return at
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// wantError checks whether the user is blamed, and the words of the message.
func wantError(t *testing.T, err error, usersFault bool, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one with %q", words)
	}
	if errors.Is(err, ErrBadVersion) != usersFault {
		t.Errorf("errors.Is(%q, ErrBadVersion) is not %v", err, usersFault)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q lacks %q", err, word)
		}
	}
}

func writeFile(t testing.TB, name, content string, mode fs.FileMode) {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), mode)))
}

func writeScript(t testing.TB, name, body string) {
	t.Helper()
	// No fork may inherit the file while it is open for writing, or it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	writeFile(t, name, "#!/bin/sh\n"+body+"\n", 0o755)
}

func output(t *testing.T, program string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), program).Output()
	must(t, err)
	return strings.TrimSpace(string(out))
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func withoutGo(t testing.TB) {
	t.Helper()
	t.Setenv("PATH", t.TempDir())
}

// beforeBuild puts a go on PATH that runs a script ahead of each real build.
func beforeBuild(t *testing.T, script string) {
	t.Helper()
	realGo, err := exec.LookPath("go")
	must(t, err)
	dir := t.TempDir()
	writeScript(t, filepath.Join(dir, "go"), fmt.Sprintf("if [ \"$1\" = build ]; then\n%s\nfi\nexec '%s' \"$@\"", script, realGo))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}
