package components

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func TestBuildsOnlyWhatIsAskedForAndMissing(t *testing.T) {
	store := openStore(t, t.TempDir())
	install := store.mustGet(t, Kubernetes, "v1.90.2", KubeAPIServer)
	equal(t, install.Version, "1.90.2")
	equal(t, install.Minor(), 90)
	equal(t, output(t, install.Program(KubeAPIServer)), "Kubernetes v1.90.2 1 90")
	equal(t, exists(install.Program(KubeScheduler)), false)

	more := store.mustGet(t, Kubernetes, "1.90.2", KubeAPIServer, Kubectl, Kubectl)
	equal(t, output(t, more.Program(Kubectl)), "Client v1.90.2 1 90")
	equal(t, more.Fingerprint, install.Fingerprint)
	store.mustGet(t, Kubernetes, "1.90.2", KubeAPIServer, Kubectl)

	started := store.seen(Started)
	if len(started) != 2 || !strings.HasPrefix(started[1].String(), "kubernetes 1.90.2: building kubectl from") {
		t.Errorf("want a second and last build of kubectl alone, got %v", started)
	}
	equal(t, len(store.seen(Done)), 2)
	equal(t, exists(store.slot(thisPlatform, Kubernetes, "1.90.2").work()), false)
}

func TestBuildsAndStampsEachComponent(t *testing.T) {
	for _, c := range []struct {
		component Component
		prints    map[string]string
		assets    []string
	}{
		{Etcd, map[string]string{EtcdProgram: "etcd Version: " + DefaultEtcd + " " + runtime.GOOS}, nil},
		{Kwok, map[string]string{KwokProgram: DefaultKwok}, []string{"kustomize/stage/pod/fast/pod.yaml"}},
		{Karmada, map[string]string{KarmadaWebhook: "v" + DefaultKarmada},
			[]string{"charts/karmada/_crds/bases.yaml", "artifacts/deploy/webhook.yaml"}},
		{Kyverno, map[string]string{KyvernoProgram: "v" + DefaultKyverno, KyvernoReportsController: "fork"},
			[]string{"config/install-latest-testing.yaml", "charts/kyverno/values.yaml"}},
	} {
		t.Run(string(c.component), func(t *testing.T) {
			store := openStore(t, t.TempDir())
			for name, want := range c.prints {
				equal(t, output(t, store.mustGet(t, c.component, "", name).Program(name)), want)
			}
			must(t, fstest.TestFS(store.mustGet(t, c.component, "").Assets(), c.assets...))
		})
	}
}

func TestAssetsAloneBuildNothing(t *testing.T) {
	beforeBuild(t, "exit 1")
	store := openStore(t, t.TempDir())
	assets := store.mustGet(t, Kwok, "").Assets()
	content, err := fs.ReadFile(assets, "kustomize/stage/pod/fast/pod.yaml")
	must(t, err)
	equal(t, string(content), "from the module")
	_, err = fs.Stat(assets, "kustomize/other.yaml")
	equal(t, os.IsNotExist(err), true)
}

func TestIgnoresTheUsersBuildSettings(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "go.work"), "not a workspace", 0o644)
	writeFile(t, filepath.Join(dir, "go.mod"), "not a module", 0o644)
	settings := "GOFLAGS=-mod=vendor\nGOOS=plan9\nGOARCH=386\nGO111MODULE=off\nGOWORK=" + filepath.Join(dir, "go.work")
	writeFile(t, filepath.Join(dir, "env"), settings, 0o644)
	t.Setenv("GOENV", filepath.Join(dir, "env"))
	for setting := range strings.SplitSeq(settings, "\n") {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	t.Chdir(dir)
	install := openStore(t, "a cache").mustGet(t, Kubernetes, "1.90", KubeScheduler)
	equal(t, output(t, install.Program(KubeScheduler)), "Kubernetes v1.90.10 1 90")
}

func TestBuildErrors(t *testing.T) {
	for name, c := range map[string]struct {
		prepare    func(*testing.T)
		component  Component
		version    string
		program    string
		usersFault bool
		words      []string
	}{
		"unknown patch":   {nil, Kubernetes, "1.90.7", KubeAPIServer, true, []string{"has no release 1.90.7", "is 1.90.10"}},
		"unknown minor":   {nil, Kubernetes, "1.9", KubeAPIServer, true, []string{"has no release 1.9:", "1.91.0, 1.90.10, 1.89.0"}},
		"unknown major":   {nil, Etcd, "4.0.0", EtcdProgram, true, []string{"has no release 4.0.0", DefaultEtcd}},
		"no version":      {nil, Kubernetes, "latest", KubeAPIServer, true, []string{`"latest" is neither a version`}},
		"no assets":       {nil, Kwok, "0.1.0", KwokProgram, true, []string{"kwok 0.1.0", "has no kustomize/stage"}},
		"unknown program": {nil, Kwok, "", KubeAPIServer, false, []string{`kwok has no program named "kube-apiserver"`}},
		"newer Go":        {nil, Kubernetes, "1.89.0", KubeAPIServer, false, []string{"needs Go 1.999.0", "GOTOOLCHAIN=auto"}},
		"compile error":   {nil, Kubernetes, "1.90.2", Kubeadm, false, []string{"undefined: doesNotCompile"}},
		"no Go": {func(t *testing.T) { withoutGo(t) }, Etcd, "", EtcdProgram, false,
			[]string{"cannot install etcd", "no go command on PATH", "LANDFALL_CACHE"}},
		"no proxy": {func(t *testing.T) { t.Setenv("GOPROXY", "off") }, Kubernetes, "1.90.7", KubeAPIServer, false,
			[]string{"GOPROXY=off"}},
		"full disk": {func(t *testing.T) {
			beforeBuild(t, "echo 'link: mapping output file failed: no space left on device' >&2; exit 1")
		},
			Etcd, "", EtcdProgram, false, []string{"the disk is full", "landfall components prune", "mapping output file failed"}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.prepare != nil {
				c.prepare(t)
			}
			store := openStore(t, t.TempDir())
			_, err := store.Get(t.Context(), c.component, c.version, c.program)
			wantError(t, err, c.usersFault, c.words...)
			left, err := store.slots()
			must(t, err)
			equal(t, len(left), 0)
		})
	}
}

func TestHeartbeatCountsTheWork(t *testing.T) {
	release := filepath.Join(t.TempDir(), "release")
	beforeBuild(t, "printf 'go: downloading a.b/c v1.0.0\\nerrors\\na.b/c\\n' >&2; until [ -e '"+release+"' ]; do sleep 0.01; done")
	store, err := Open(Options{Dir: t.TempDir(), Progress: func(e Event) {
		if e.Kind == Working && e.Elapsed > 0 && e.Modules >= 1 && e.Packages == 2 {
			_ = os.WriteFile(release, nil, 0o644) // if it fails, so does the test, by its timeout
		}
	}})
	must(t, err)
	store.beat = time.Millisecond
	_, err = store.Get(t.Context(), Etcd, "", EtcdProgram)
	must(t, err)
	equal(t, exists(release), true)
}

func TestEventsReadAsProgress(t *testing.T) {
	const elapsed = 80400 * time.Millisecond
	for want, event := range map[string]Event{
		"waiting for another run that is installing it":                    {Kind: Waiting},
		"waiting for another run that is installing it (1m20s)":            {Kind: Waiting, Elapsed: elapsed},
		"still working (1m20s, 1 module downloaded, 40 packages compiled)": {Kind: Working, Elapsed: elapsed, Modules: 1, Packages: 40},
		"still working (1m20s, 3 MiB downloaded)":                          {Kind: Working, Elapsed: elapsed, Bytes: 3 << 20},
		"installed in 1m20s": {Kind: Done, Elapsed: elapsed},
	} {
		event.Component, event.Version = Kwok, "0.8.0"
		equal(t, event.String(), "kwok 0.8.0: "+want)
	}
}

func TestWrapperRepeatsWhatOnlyAMainModuleMaySay(t *testing.T) {
	wrapper, err := wrapperModule("k8s.io/kubernetes", "1.38.0-rc.0", []byte(`module k8s.io/kubernetes
go 1.26.0
godebug default=go1.25
exclude a.b/bad v1.0.0
replace k8s.io/api => ./staging/src/k8s.io/api
replace a.b/c v1.0.0 => a.b/fork v1.2.0
replace a.b/sibling => ../sibling
`))
	must(t, err)
	for _, line := range []string{
		"go 1.26.0", "default=go1.25", "a.b/bad v1.0.0", "k8s.io/kubernetes v1.38.0-rc.0",
		"k8s.io/api => k8s.io/api v0.38.0-rc.0", "a.b/c => a.b/fork v1.2.0",
	} {
		if !strings.Contains(string(wrapper), line) {
			t.Errorf("the wrapper lacks %q:\n%s", line, wrapper)
		}
	}
	equal(t, strings.Contains(string(wrapper), "sibling"), false)
}
