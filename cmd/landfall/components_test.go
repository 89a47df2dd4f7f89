package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

// useEmptyComponentCache also hides Go, so that no test here can start a build.
func useEmptyComponentCache(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("LANDFALL_CACHE", dir)
	t.Setenv("PATH", t.TempDir())
	return dir
}

func runComponents(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var stdout strings.Builder
	cmd := newComponentsCommand(&app{stdout: &stdout, stderr: io.Discard})
	cmd.SetArgs(args)
	cmd.SetOut(io.Discard)
	cmd.SetErr(io.Discard)
	err := cmd.ExecuteContext(t.Context())
	return stdout.String(), err
}

func TestComponentsErrors(t *testing.T) {
	folder := useEmptyComponentCache(t)
	usage := reflect.TypeOf(usageError(errors.ErrUnsupported))
	for args, want := range map[string]struct {
		words string
		usage bool
	}{
		"isntall":                                {`unknown command "isntall"`, true},
		"prune etcd":                             {`"etcd"`, true},
		"install etcd helm":                      {`unknown component "helm"`, true},
		"install etcd kwok@latest":               {`kwok: "latest" is neither`, true},
		"install kwok@":                          {"no version after the @", true},
		"install kwok@" + folder:                 {"lacks kwok", true},
		"install --mirror http://127.0.0.1":      {"--mirror needs --official", true},
		"install --official kwok":                {"applies to kubernetes alone", true},
		"install --official --mirror not-an-url": {"http or https address", true},
		"install":                                {"cannot install etcd", false},
	} {
		_, err := runComponents(t, strings.Fields(args)...)
		if err == nil || !strings.Contains(err.Error(), want.words) || (reflect.TypeOf(err) == usage) != want.usage {
			t.Errorf("components %s: got %T %v, want %+v", args, err, err, want)
		}
	}
}

func TestComponentsInstallListAndPrune(t *testing.T) {
	dir := useEmptyComponentCache(t)
	const program = "#!/bin/sh\n"
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content := program
		if strings.HasSuffix(r.URL.Path, ".sha256") {
			content = fmt.Sprintf("%x", sha256.Sum256([]byte(program)))
		}
		_, _ = io.WriteString(w, content)
	}))
	defer site.Close()
	install := []string{"install", "--official", "--mirror", site.URL, "kubernetes", "kubernetes@v1.34.3"}
	if runtime.GOOS != "linux" {
		if _, err := runComponents(t, install...); err == nil || !strings.Contains(err.Error(), "Linux only") {
			t.Errorf("got %v, want official binaries refused", err)
		}
		return
	}
	expect := func(want string, args ...string) {
		t.Helper()
		got, err := runComponents(t, args...)
		if err != nil || !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
			t.Errorf("components %s: got %q and %v, want %q", args, got, err, want)
		}
	}

	expect("is ready kubernetes 1.34.3 is ready", install...)
	expect("kubernetes 1.34.3 linux-"+runtime.GOARCH+" official 0.0 MiB kube-apiserver, ", "list")
	if err := os.Truncate(filepath.Join(dir, "linux-"+runtime.GOARCH, "kubernetes", "1.34.3", "kube-scheduler"), 1); err != nil {
		t.Fatal(err)
	}
	expect("is damaged (1 bytes, not 10): run `landfall components install kubernetes@1.34.3`", "list")
	expect("Removed kubernetes 1.34.3 Freed", "prune")
	expect("(default)", "list")
	expect("Removed kubernetes", "prune", "--all")
	expect("Nothing is installed in "+dir, "list")
}
