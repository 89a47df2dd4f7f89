package components

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestFolderNeedsNoGoAndNoCache(t *testing.T) {
	withoutGo(t)
	dir, store := t.TempDir(), openStore(t, filepath.Join(t.TempDir(), "cache"))
	writeScript(t, filepath.Join(dir, KubeAPIServer), `[ "$1" = --version ] && echo Kubernetes v1.34.3+vendor.1`)
	writeScript(t, filepath.Join(dir, KubeScheduler), "echo one")
	install := store.mustGet(t, Kubernetes, dir, KubeScheduler)
	equal(t, install.Version, "1.34.3")
	equal(t, output(t, install.Program(KubeScheduler)), "one")
	equal(t, store.mustGet(t, Kubernetes, dir, KubeAPIServer).Fingerprint, install.Fingerprint)
	equal(t, exists(store.Dir()), false)

	// Of the same size and date, as a reproducible build would be.
	before, err := os.Stat(install.Program(KubeScheduler))
	must(t, err)
	writeScript(t, filepath.Join(dir, "new"), "echo two")
	must(t, os.Chtimes(filepath.Join(dir, "new"), before.ModTime(), before.ModTime()))
	must(t, os.Rename(filepath.Join(dir, "new"), install.Program(KubeScheduler)))
	equal(t, store.mustGet(t, Kubernetes, dir, KubeAPIServer).Fingerprint == install.Fingerprint, false)
}

func TestFolderAssets(t *testing.T) {
	const stage = "kustomize/stage/pod/fast/pod.yaml"
	dir, store := t.TempDir(), openStore(t, t.TempDir())
	writeScript(t, filepath.Join(dir, KwokProgram), "echo kwok version v"+DefaultKwok+" go1.26.8")
	read := func() string {
		content, err := fs.ReadFile(store.mustGet(t, Kwok, dir, KwokProgram).Assets(), stage)
		must(t, err)
		return string(content)
	}
	t.Run("without Go", func(t *testing.T) {
		withoutGo(t)
		_, err := store.Get(t.Context(), Kwok, dir, KwokProgram)
		wantError(t, err, false, "needs a copy of kustomize/stage", "no go command")
	})
	equal(t, read(), "from the module")
	writeFile(t, filepath.Join(dir, stage), "from the folder", 0o644)
	equal(t, read(), "from the folder")
}

func TestKyvernoFolderIsReadNotRun(t *testing.T) {
	store := openStore(t, t.TempDir())
	dir := filepath.Dir(store.mustGet(t, Kyverno, "", KyvernoReportsController).Program(KyvernoReportsController))
	equal(t, store.mustGet(t, Kyverno, dir).Version, DefaultKyverno)

	// A build from a checkout has no module version, only the linker's stamp.
	checkout := t.TempDir()
	writeFile(t, filepath.Join(checkout, "main.go"), "package main\nfunc main() { panic(0) }\n", 0o644)
	tool, err := newGoTool(checkout, new(tally))
	must(t, err)
	_, err = tool.run(t.Context(), "build", "-o", KyvernoProgram, "-ldflags", "-X "+kyvernoVersionSymbol+"=v1.18.2 -s -w")
	must(t, err)
	version, err := folderVersion(t.Context(), checkout, recipes[Kyverno].programs[0])
	must(t, err)
	equal(t, version, "1.18.2")
}

func TestFolderErrors(t *testing.T) {
	dir, store := t.TempDir(), openStore(t, t.TempDir())
	server := filepath.Join(dir, KubeAPIServer)
	refused := func(programs []string, words ...string) {
		t.Helper()
		_, err := store.Get(t.Context(), Kubernetes, dir, programs...)
		wantError(t, err, true, words...)
	}
	refused(nil, dir+" lacks kube-apiserver, kube-controller-manager, kube-scheduler")
	writeFile(t, server, "for another system", 0o644)
	refused([]string{KubeAPIServer}, server+" is not executable")
	must(t, os.Chmod(server, 0o755))
	refused([]string{KubeAPIServer, KubeScheduler}, dir+" lacks kube-scheduler")
	refused([]string{KubeAPIServer}, "does not run on this "+thisPlatform)
	writeScript(t, server, "echo missing library >&2; exit 1")
	refused([]string{KubeAPIServer}, "missing library")
	writeScript(t, server, "echo Kubernetes v0.0.0-master")
	refused([]string{KubeAPIServer}, "does not report a version", filepath.Join(dir, "VERSION"))

	writeFile(t, filepath.Join(dir, "VERSION"), "\ufeffv1.37.0\r\n", 0o644)
	equal(t, store.mustGet(t, Kubernetes, dir, KubeAPIServer).Version, "1.37.0")
}
