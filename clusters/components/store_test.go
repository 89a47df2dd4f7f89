package components

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestOpenTouchesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	t.Setenv("LANDFALL_CACHE", dir)
	store := openStore(t, "")
	equal(t, store.Dir(), dir)
	entries, err := store.List()
	must(t, err)
	equal(t, len(entries), 0)
	_, err = store.Prune(true)
	must(t, err)
	equal(t, exists(dir), false)
}

func TestCacheMovesToAMachineWithNoGo(t *testing.T) {
	from, to := filepath.Join(t.TempDir(), "from"), filepath.Join(t.TempDir(), "to")
	built := openStore(t, from).mustGet(t, Kwok, "", KwokProgram)
	must(t, os.Rename(from, to))
	withoutGo(t)

	store := openStore(t, to)
	moved := store.mustGet(t, Kwok, "", KwokProgram)
	equal(t, output(t, moved.Program(KwokProgram)), DefaultKwok)
	equal(t, moved.Fingerprint, built.Fingerprint)
	equal(t, len(store.events), 0)
}

func TestAnotherPlatformsProgramsAreNotUsed(t *testing.T) {
	withoutGo(t)
	store := openStore(t, t.TempDir())
	store.plant(t, "linux-s390x", Etcd, DefaultEtcd)
	_, err := store.Get(t.Context(), Etcd, "", EtcdProgram)
	wantError(t, err, false, "no go command")
}

func TestReadOnlyCache(t *testing.T) {
	// Root may write anywhere, so the run is another user's, in a folder that any user can enter.
	dir, err := os.MkdirTemp("", "landfall-read-only-")
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(exec.Command("chmod", "-R", "u+w", dir).Run(), os.RemoveAll(dir))) })
	store, child := openStore(t, filepath.Join(dir, "cache")), filepath.Join(dir, "child")
	store.plant(t, thisPlatform, Etcd, DefaultEtcd)
	must(t, exec.Command("cp", os.Args[0], child).Run())
	must(t, exec.Command("chmod", "-R", "a=rX", dir).Run())

	get := func(request string) string {
		cmd := exec.CommandContext(t.Context(), child)
		cmd.Dir, cmd.Env = dir, []string{childVariable + "=" + request, "LANDFALL_CACHE=" + store.Dir()}
		if os.Getuid() == 0 {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		out, err := cmd.CombinedOutput()
		if err != nil {
			return string(out) + err.Error()
		}
		return ""
	}
	equal(t, get("etcd "+DefaultEtcd+" etcd"), "")
	wantError(t, errors.New(get("kwok "+DefaultKwok+" kwok")), false, "the cache "+store.Dir()+" cannot be written", "LANDFALL_CACHE")
}

func TestDamageIsRebuiltOrExplained(t *testing.T) {
	for name, c := range map[string]struct {
		damage func(at slot) error
		words  string
	}{
		"truncated":   {func(at slot) error { return os.Truncate(at.path(KwokProgram), 5) }, "kwok is damaged (5 bytes, not 23)"},
		"deleted":     {func(at slot) error { return os.Remove(at.path(KwokProgram)) }, "kwok cannot be read (no such file"},
		"assets":      {func(at slot) error { return os.Truncate(at.path(assetsName), 0) }, "assets.zip is damaged"},
		"manifest":    {func(at slot) error { return os.Truncate(at.path(manifestName), 9) }, "cannot install kwok"},
		"overwritten": {func(at slot) error { return os.WriteFile(at.path(KwokProgram), make([]byte, 23), 0) }, "its checksum has changed"},
	} {
		t.Run(name, func(t *testing.T) {
			store := openStore(t, t.TempDir())
			at := store.plant(t, thisPlatform, Kwok, DefaultKwok)
			must(t, c.damage(at))
			get := func() (Install, error) {
				if name == "overwritten" {
					return store.InstallAll(t.Context(), Kwok, "")
				}
				return store.Get(t.Context(), Kwok, "", KwokProgram)
			}
			t.Run("without Go", func(t *testing.T) {
				withoutGo(t)
				_, err := get()
				wantError(t, err, false, c.words, "Install Go")
			})
			install, err := get()
			must(t, err)
			if name == "assets" {
				_, err := install.Assets().Open("kustomize/stage")
				must(t, err)
			} else {
				equal(t, output(t, install.Program(KwokProgram)), DefaultKwok)
			}
		})
	}
}

func TestLostPermissionIsRestoredWithoutGo(t *testing.T) {
	withoutGo(t)
	store := openStore(t, t.TempDir())
	must(t, os.Chmod(store.plant(t, thisPlatform, Etcd, DefaultEtcd).path(EtcdProgram), 0o644))
	entries, err := store.List()
	must(t, err)
	equal(t, strings.HasSuffix(strings.Join(entries[0].Damage, ""), "etcd is not executable"), true)
	equal(t, output(t, store.mustGet(t, Etcd, "", EtcdProgram).Program(EtcdProgram)), "planted")
}

func TestPrune(t *testing.T) {
	store := openStore(t, t.TempDir())
	listed := func() string {
		entries, err := store.List()
		must(t, err)
		var names []string
		for _, entry := range entries {
			names = append(names, string(entry.Component)+" "+entry.Version)
		}
		return strings.Join(names, ", ")
	}
	standard := store.plant(t, thisPlatform, Kubernetes, DefaultKubernetes)
	store.plant(t, thisPlatform, Kubernetes, "1.9.0")
	store.plant(t, "linux-s390x", Etcd, "3.5.0")
	busy := store.plant(t, thisPlatform, Kwok, "0.7.0").lock()
	must(t, busy.Lock())
	writeFile(t, filepath.Join(standard.work(), "half"), "12345", 0o644)
	writeFile(t, filepath.Join(store.SeedsDir(), "a", "db"), "", 0o644)
	strangers := []string{"notes/etcd/1.0.0/keep", thisPlatform + "/etcd/mine/keep", thisPlatform + "/other/1.0.0/keep"}
	for _, name := range strangers {
		writeFile(t, filepath.Join(store.Dir(), name), "", 0o644)
	}
	equal(t, listed(), "etcd 3.5.0, kubernetes 1.9.0, kubernetes "+DefaultKubernetes+", kwok 0.7.0")

	pruned, err := store.Prune(false)
	must(t, err)
	equal(t, strings.Join(pruned.Removed, ", "),
		"etcd 3.5.0 for linux-s390x, kubernetes 1.9.0, an interrupted install of kubernetes "+DefaultKubernetes+", saved etcd data")
	equal(t, strings.Join(pruned.Busy, ", "), "kwok 0.7.0")
	equal(t, pruned.Bytes, 4*23+5)
	equal(t, listed(), "kubernetes "+DefaultKubernetes+", kwok 0.7.0")
	equal(t, exists(store.SeedsDir()), false)

	must(t, busy.Unlock())
	_, err = store.Prune(true)
	must(t, err)
	equal(t, listed(), "")
	for _, name := range strangers {
		equal(t, exists(filepath.Join(store.Dir(), name)), true)
	}
}

func BenchmarkGetCached(b *testing.B) {
	withoutGo(b)
	store := openStore(b, b.TempDir())
	store.plant(b, thisPlatform, Karmada, DefaultKarmada)
	for b.Loop() {
		store.mustGet(b, Karmada, "", Karmada.DefaultPrograms()...)
	}
}

func TestABundleServesWhatTheCacheLacks(t *testing.T) {
	bundle, store := openStore(t, t.TempDir()), openStore(t, filepath.Join(t.TempDir(), "cache"))
	inBundle := bundle.mustGet(t, Kwok, "", KwokProgram).Program(KwokProgram)
	store.bundle = bundle.Store
	equal(t, store.mustGet(t, Kwok, "", KwokProgram).Program(KwokProgram), inBundle)
	equal(t, exists(store.Dir()), false)
	entries, err := store.List()
	must(t, err)
	equal(t, len(entries) == 1 && entries[0].Bundled, true)
	_, err = store.Prune(true)
	must(t, err)
	equal(t, exists(inBundle), true)

	// What is damaged there is built in the cache.
	must(t, os.Truncate(inBundle, 5))
	equal(t, output(t, store.mustGet(t, Kwok, "", KwokProgram).Program(KwokProgram)), DefaultKwok)
	info, err := os.Stat(inBundle)
	must(t, err)
	equal(t, info.Size(), 5)
}
