package components

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
)

const releaseDir = "release/v1.34.3/bin/linux/" + runtime.GOARCH + "/"

func officialFiles() fstest.MapFS {
	files := fstest.MapFS{"release/stable-1.34.txt": {Data: []byte("v1.34.3\n")}}
	for _, name := range Kubernetes.DefaultPrograms() {
		program := []byte("#!/bin/sh\necho official " + name + "\n")
		files[releaseDir+name] = &fstest.MapFile{Data: program}
		files[releaseDir+name+".sha256"] = &fstest.MapFile{Data: fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(program), name)}
	}
	return files
}

func TestOfficialBinariesReplaceBuiltOnesWithoutGo(t *testing.T) {
	withoutGo(t)
	site := httptest.NewServer(http.StripPrefix("/copy", http.FileServerFS(officialFiles())))
	defer site.Close()
	store := openStore(t, t.TempDir())
	store.plant(t, thisPlatform, Kubernetes, "1.34.3")

	install, err := store.InstallOfficial(t.Context(), site.URL+"/copy/", "1.34")
	must(t, err)
	equal(t, install.Version, "1.34.3")
	site.Close()
	_, err = store.InstallOfficial(t.Context(), site.URL, "1.34.3")
	must(t, err)
	equal(t, output(t, store.mustGet(t, Kubernetes, "1.34.3", KubeScheduler).Program(KubeScheduler)), "official kube-scheduler")
	entries, err := store.List()
	must(t, err)
	equal(t, entries[0].Official, true)
}

func TestOfficialErrorsInstallNothing(t *testing.T) {
	serving := func(name, content string) http.HandlerFunc {
		files := officialFiles()
		files[name] = &fstest.MapFile{Data: []byte(content)}
		return http.FileServerFS(files).ServeHTTP
	}
	intact := http.FileServerFS(officialFiles()).ServeHTTP
	for name, c := range map[string]struct {
		handler    http.HandlerFunc
		version    string
		usersFault bool
		words      string
	}{
		"changed program": {serving(releaseDir+KubeScheduler, "changed"), "1.34.3", false, "kube-scheduler has the SHA-256 checksum"},
		"empty checksum":  {serving(releaseDir+KubeScheduler+".sha256", ""), "1.34.3", false, `not the published ""`},
		"not a version":   {serving("release/stable-1.34.txt", "<html>"), "1.34", false, "not a release of 1.34"},
		"unknown patch":   {intact, "1.34.99", true, "no such release"},
		"unknown minor":   {intact, "1.99", true, "no such release"},
		"folder":          {intact, ".", true, "is a folder"},
		"outage": {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
			"1.34.3", false, "502 Bad Gateway"},
		"cut short": {func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "64") },
			"1.34.3", false, "unexpected EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			site := httptest.NewServer(c.handler)
			defer site.Close()
			store := openStore(t, t.TempDir())
			_, err := store.InstallOfficial(t.Context(), strings.Replace(site.URL, "://", "://user:hidden@", 1), c.version)
			wantError(t, err, c.usersFault, c.words)
			equal(t, strings.Contains(fmt.Sprint(err, store.events), "hidden"), false)
			left, err := store.slots()
			must(t, err)
			equal(t, len(left), 0)
		})
	}
}
