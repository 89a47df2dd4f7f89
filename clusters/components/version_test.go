package components

import (
	"os"
	"path/filepath"
	"testing"
)

func TestVersionSyntax(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"bin/program", "1.35/program", "file"} {
		writeFile(t, name, "", 0o644)
	}
	for version, want := range map[string]struct{ valid, folder bool }{
		"": {true, false}, "1.36": {true, false}, "v1.36": {true, false}, "1.36.8": {true, false}, "v1.38.0-rc.0": {true, false},
		"1.35": {true, false}, "./1.35": {true, true}, "bin": {true, true}, ".": {true, true},
		"./absent": {false, true}, "./file": {false, true}, "1.36.8/..": {false, true},
		"1": {}, "v": {}, "vv1.36.8": {}, "1.36.": {}, "1.036.8": {}, "1.36.8.1": {}, "1.36.8+build": {}, "1.36.x": {},
		"latest": {}, "file": {}, "-x": {}, "1.36 .8": {},
	} {
		if err := CheckVersion(version); (err == nil) != want.valid || IsFolder(version) != want.folder {
			t.Errorf("%q: CheckVersion gave %v and IsFolder %v, want %+v", version, err, IsFolder(version), want)
		}
	}
}

func TestResolve(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("bin", 0o755))
	folder, err := filepath.Abs("bin")
	must(t, err)
	store := openStore(t, "cache")
	resolve := func(version, want string) {
		t.Helper()
		got, err := store.Resolve(t.Context(), Kubernetes, version)
		must(t, err)
		equal(t, got, want)
	}
	resolve("", DefaultKubernetes)
	resolve("v1.36.8", "1.36.8")
	resolve("bin", folder)
	resolve("1.90", "1.90.10")
	withoutGo(t)
	resolve("v1.90", "1.90.10")
	equal(t, exists("cache"), false)

	_, err = store.Resolve(t.Context(), "helm", "")
	wantError(t, err, false, `unknown component "helm"`, "etcd, kubernetes")
}

func TestMinorFallsBackOnTheNewestInstalledPatch(t *testing.T) {
	for name, prepare := range map[string]func(*testing.T){
		"no Go":    func(t *testing.T) { withoutGo(t) },
		"no proxy": func(t *testing.T) { t.Setenv("GOPROXY", "off") },
	} {
		t.Run(name, func(t *testing.T) {
			prepare(t)
			store := openStore(t, t.TempDir())
			for _, version := range []string{"1.80.9", "1.80.11", "1.80.12-rc.0", "1.81.0"} {
				store.plant(t, thisPlatform, Kubernetes, version)
			}
			store.plant(t, "linux-s390x", Kubernetes, "1.80.20")
			equal(t, store.mustGet(t, Kubernetes, "1.80", KubeAPIServer).Version, "1.80.11")
			equal(t, len(store.seen(Notice)), 1)

			_, err := store.Resolve(t.Context(), Kubernetes, "1.8")
			wantError(t, err, false, "newest patch of kubernetes 1.8, and none is installed")
		})
	}
}
