package kind

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func touch(t *testing.T, folder string, names ...string) {
	t.Helper()
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(folder, name), nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func wantFiles(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSweepDeletesOnlyLeftovers(t *testing.T) {
	made, records := fakeEngine(t), t.TempDir()
	live, err := newClaim("docker", records)
	if err != nil {
		t.Fatal(err)
	}
	touch(t, made, live.name, "landfall-killed", "landfall-of-another-user", "kind")
	touch(t, records, "landfall-killed", "landfall-in-another-engine", "kind")
	if err := sweep("docker", records); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, made, live.name, "landfall-of-another-user", "kind")
	wantFiles(t, records, live.name, "landfall-in-another-engine", "kind")

	if err := live.release(); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, made, "landfall-of-another-user", "kind")
	wantFiles(t, records, "landfall-in-another-engine", "kind")
}

func TestClusterThatCannotBeDeletedKeepsItsRecord(t *testing.T) {
	fakeEngine(t)
	t.Setenv("DOWN", "the engine has stopped")
	records := t.TempDir()
	owned, err := newClaim("docker", records)
	if err != nil {
		t.Fatal(err)
	}
	wantError(t, owned.release(), "kind delete cluster --name "+owned.name, "the engine has stopped")
	wantFiles(t, records, owned.name)
}
