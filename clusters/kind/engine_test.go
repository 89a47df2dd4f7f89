package kind

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
)

// The stand-in has the images in $LOCAL, can pull those in $REMOTE, and has a cluster for each file
// in $CLUSTERS. An image's version is its tag.
const fakeDocker = `#!/bin/sh
[ -z "$DOWN" ] || { echo "$DOWN" >&2; exit 1; }
among() { case " $2 " in *" $1 "*) ;; *) echo "no such image" >&2; exit 1 ;; esac; }
case "$1 $2" in
"--version ") echo "${BANNER:-Docker version 28.0.1}" ;;
"image inspect") [ "$3" = -- ] || { echo linux/arm64; exit; }; among "$4" "$LOCAL" ;;
"exec --privileged") shift 4; exec /bin/"$@" ;;
"pull --quiet") among "$4" "$REMOTE" ;;
"run --rm") printf '%s\n2\n8388608\n128\n8192\n' "${6##*:}" ;;
"ps -a") ls "$CLUSTERS" ;;
"ps --all") ls "$CLUSTERS" | grep -x "${5##*=}" || true ;;
"rm --force") rm "$CLUSTERS/$4" ;;
esac
`

// fakeEngine leaves a stand-in as the only engine, and returns the folder of its clusters.
func fakeEngine(t *testing.T) string {
	t.Helper()
	bin, made := t.TempDir(), t.TempDir()
	for _, tool := range []string{"ls", "grep", "rm", "sed", "head"} {
		path, err := exec.LookPath(tool)
		if err := cmp.Or(err, os.Symlink(path, filepath.Join(bin, tool))); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(bin, "docker"), []byte(fakeDocker), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	t.Setenv("CLUSTERS", made)
	t.Setenv(engineVariable, "")
	return made
}

func newProvider(t *testing.T, options Options) *Provider {
	t.Helper()
	store, err := components.Open(components.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return New(store, options)
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func TestMessagesNameTheFix(t *testing.T) {
	for name, test := range map[string]struct {
		variable, value string
		options         Options
		want            []string
	}{
		"no engine":         {"PATH", "", Options{}, []string{"PATH has no docker", "Install one", "--provider embedded"}},
		"a stopped engine":  {"DOWN", "permission denied", Options{}, []string{"Start it", "`docker ps`", "permission denied"}},
		"an unknown engine": {engineVariable, "rocket", Options{}, []string{engineVariable, "docker, podman"}},
		"no node image":     {"LOCAL", "", Options{}, []string{imagePrefix + components.DefaultKubernetes, "--node-image", "kind build node-image", "no such image"}},
		"no image to load":  {"LOCAL", "", Options{LoadImages: []string{"shop:dev"}}, []string{"`docker pull shop:dev`"}},
	} {
		t.Run(name, func(t *testing.T) {
			fakeEngine(t)
			t.Setenv(test.variable, test.value)
			wantError(t, newProvider(t, test.options).Prepare(t.Context(), clusters.Spec{}), test.want...)
		})
	}
}

func TestImageFollowsVersion(t *testing.T) {
	images := Images(components.DefaultKubernetes)
	newest, older := images[0], images[len(images)-1]
	for name, test := range map[string]struct {
		asked, flag, local, remote string
		want                       string
	}{
		"the default":                         {remote: newest + " " + older, want: newest},
		"a published patch of the default":    {remote: older, want: older},
		"a local image before any pull":       {local: older, remote: newest, want: older},
		"an exact version":                    {asked: "v1.35.8", remote: "kindest/node:v1.35.8", want: "kindest/node:v1.35.8"},
		"no other patch for an exact version": {asked: "1.35.2", remote: "kindest/node:v1.35.8"},
		"the flag":                            {flag: "mine:v1.34.1", local: "mine:v1.34.1 " + newest, want: "mine:v1.34.1"},
		"the flag with another patch":         {asked: "1.34.3", flag: "mine:v1.34.1", local: "mine:v1.34.1", want: "mine:v1.34.1"},
	} {
		t.Run(name, func(t *testing.T) {
			fakeEngine(t)
			t.Setenv("LOCAL", test.local)
			t.Setenv("REMOTE", test.remote)
			found, err := newProvider(t, Options{NodeImage: test.flag}).imageFor(t.Context(), test.asked)
			if found.name != test.want || (err == nil) != (test.want != "") {
				t.Fatalf("got %q and %v, want %q", found.name, err, test.want)
			}
			if err == nil && (!strings.HasSuffix(found.name, ":v"+found.version) || found.room != room{2, 8 << 30, 128, 8192}) {
				t.Errorf("examined as %+v", found)
			}
		})
	}
}

func TestImageOfAnotherMinorVersionIsRefused(t *testing.T) {
	fakeEngine(t)
	t.Setenv("LOCAL", "mine:v1.34.1")
	_, err := newProvider(t, Options{NodeImage: "mine:v1.34.1"}).imageFor(t.Context(), "1.35.8")
	if _, ok := errors.AsType[*clusters.SpecError](err); !ok {
		t.Errorf("got %v, want bad input", err)
	}
	wantError(t, err, "--kubernetes 1.34.1")
}

func TestPodmanBehindDockersNameGetsQualifiedImages(t *testing.T) {
	fakeEngine(t)
	if err := os.Symlink("docker", filepath.Join(os.Getenv("PATH"), "podman")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("BANNER", "podman version 5.4.2")
	t.Setenv("REMOTE", "docker.io/kindest/node:v1.35.8")
	provider := newProvider(t, Options{})
	found, err := provider.imageFor(t.Context(), "1.35.8")
	if provider.engine != "podman" || found.name != os.Getenv("REMOTE") {
		t.Errorf("got %s, %q and %v", provider.engine, found.name, err)
	}
	for name, want := range map[string]string{
		"node:v1": "docker.io/library/node:v1", "localhost/node": "localhost/node", "mirror.example:5000/a/node": "mirror.example:5000/a/node",
	} {
		if got := provider.engine.qualify(name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyTheEnginesPlatformOfAnImageIsImported(t *testing.T) {
	folder := fakeEngine(t)
	archive, ctr := filepath.Join(folder, "archive"), "#!/bin/sh\nread -r content; echo \"$content $*\" >\"$CLUSTERS/imported\"\n"
	err := errors.Join(os.WriteFile(archive, []byte("layers\n"), 0o600), os.WriteFile(filepath.Join(os.Getenv("PATH"), "ctr"), []byte(ctr), 0o700))
	if err = cmp.Or(err, engine("docker").importImage(t.Context(), "worker", "shop:dev", archive)); err != nil {
		t.Fatal(err)
	}
	imported, _ := os.ReadFile(filepath.Join(folder, "imported"))
	if want := "layers --namespace=k8s.io images import --platform=linux/arm64 --digests --snapshotter="; !strings.HasPrefix(string(imported), want) {
		t.Errorf("got %q, want it to start with %q", imported, want)
	}
}

func TestAKubeletReachesItsControlPlaneWithoutTheProxy(t *testing.T) {
	t.Setenv("NO_PROXY", "172.18.0.0/16,.svc")
	line, err := exec.Command("/bin/sh", "-ec", directTo("landfall-a-control-plane")).Output()
	if want := "NO_PROXY=172.18.0.0/16,.svc,landfall-a-control-plane\n"; string(line) != want {
		t.Errorf("got %q and %v, want %q", line, err, want)
	}
}
