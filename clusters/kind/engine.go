package kind

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/kind/pkg/cluster"
)

// engine is the command of a container engine. kind's library takes no context, so it only makes
// and lists machines, and all else goes through this.
type engine string

// engineVariable picks among the engines, as it does for kind's own command.
const engineVariable = "KIND_EXPERIMENTAL_PROVIDER"

const withoutEngine = "or use --provider embedded, which needs none"

func findEngine(ctx context.Context) (engine, error) {
	candidates := []string{"docker", "podman", "nerdctl"}
	if chosen := os.Getenv(engineVariable); chosen != "" {
		if !slices.Contains(candidates, chosen) {
			return "", fmt.Errorf("%s is %q: set it to one of %s", engineVariable, chosen, strings.Join(candidates, ", "))
		}
		candidates = []string{chosen}
	}
	var silent error
	for _, name := range candidates {
		if _, err := exec.LookPath(name); err != nil {
			continue
		}
		if name == "docker" && len(candidates) > 1 && !isDocker(ctx) {
			continue
		}
		_, err := engine(name).run(ctx, nil, "ps", "--quiet")
		if err == nil || ctx.Err() != nil {
			return engine(name), err
		}
		silent = cmp.Or(silent, fmt.Errorf("kind needs a container engine, and %s does not answer. Start it and check that `%[1]s ps` works for this user, %s. %w",
			name, withoutEngine, err))
	}
	return "", cmp.Or(silent, fmt.Errorf("kind needs a container engine, and PATH has no %s. Install one, %s", strings.Join(candidates, " or "), withoutEngine))
}

// isDocker is false for Podman's or nerdctl's stand-in for the command, which kind cannot drive as Docker.
func isDocker(ctx context.Context) bool {
	version, err := engine("docker").run(ctx, nil, "--version")
	return err != nil || bytes.HasPrefix(version, []byte("Docker version"))
}

// qualify gives an image the registry that Docker takes for granted. Podman has no default, and
// kind looks there whatever Podman's own settings say.
func (e engine) qualify(image string) string {
	first, _, nested := strings.Cut(image, "/")
	switch {
	case e != "podman" || nested && (strings.ContainsAny(first, ".:") || first == "localhost"):
		return image
	case nested:
		return "docker.io/" + image
	}
	return "docker.io/library/" + image
}

func (e engine) library() *cluster.Provider {
	switch e {
	case "podman":
		return cluster.NewProvider(cluster.ProviderWithPodman())
	case "nerdctl":
		return cluster.NewProvider(cluster.ProviderWithNerdctl(string(e)))
	}
	return cluster.NewProvider(cluster.ProviderWithDocker())
}

// run returns the command's output. Its error has the last of what the command complained of.
func (e engine) run(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, string(e), args...)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = stdin, &complaint, time.Second
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return out, fmt.Errorf("%s %s: %s", e, args[0], cmp.Or(lastLines(complaint.String()), err.Error()))
	}
	return out, nil
}

func lastLines(text string) string {
	const shown = 3
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-shown):], "; ")
}

func (e engine) has(ctx context.Context, image string) bool {
	_, err := e.run(ctx, nil, "image", "inspect", "--", image)
	return err == nil
}

// require checks the images to load, before any time is spent on clusters.
func (e engine) require(ctx context.Context, images []string) error {
	for _, name := range images {
		if !e.has(ctx, name) {
			return cmp.Or(ctx.Err(), fmt.Errorf("%s has no image %s to load. Build it, or run `%[1]s pull %[2]s`", e, name))
		}
	}
	return nil
}
