package kind

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
)

const imagePrefix = "kindest/node:v"

// published are the versions that came with the release of kind in go.mod. kind has an image for
// only a few patches of each minor version.
var published = []string{"1.37.0", "1.36.4", "1.35.8", "1.34.11"}

// Images lists, best first, the node images that can serve a minor version, given its newest patch.
func Images(patch string) []string {
	images := []string{imagePrefix + patch}
	for _, version := range published {
		if minorOf(version) == minorOf(patch) && version != patch {
			images = append(images, imagePrefix+version)
		}
	}
	return images
}

func minorOf(version string) string {
	return strings.TrimPrefix(semver.MajorMinor("v"+strings.TrimPrefix(version, "v")), "v")
}

// image is a node image that the engine has.
type image struct {
	name, version string
	// room is what the engine's machine, which may be a virtual one, has for containers of it.
	room room
}

func (p *Provider) chooseImage(ctx context.Context, asked string) (image, error) {
	wanted, err := p.store.Resolve(ctx, components.Kubernetes, asked)
	if err == nil && components.IsFolder(asked) {
		var install components.Install
		install, err = p.kubernetes(ctx, asked)
		wanted = install.Version
	}
	if err != nil {
		return image{}, err
	}
	candidates := Images(wanted)
	switch {
	case p.options.NodeImage != "":
		candidates = []string{p.options.NodeImage}
	case strings.TrimPrefix(asked, "v") == wanted:
		candidates = candidates[:1]
	}
	for i, candidate := range candidates {
		candidates[i] = p.engine.qualify(candidate)
	}
	name, err := p.fetch(ctx, candidates, wanted)
	if err != nil {
		return image{}, err
	}
	found, err := p.engine.examine(ctx, name)
	switch {
	case err != nil:
		return image{}, err
	case asked != "" && minorOf(found.version) != minorOf(wanted):
		// Running it anyway would pass off one version's verdicts as another's.
		return image{}, &clusters.SpecError{Message: fmt.Sprintf(
			"Kubernetes %s was asked for, and the node image %s has %s. Pass --kubernetes %[3]s, or another --node-image", wanted, name, found.version)}
	case found.version != wanted:
		p.notify("running Kubernetes %s, the version of %s", found.version, name)
	}
	return found, nil
}

// fetch returns the first of the images that the engine has, or else the first that it can pull.
func (p *Provider) fetch(ctx context.Context, names []string, version string) (string, error) {
	if i := slices.IndexFunc(names, func(name string) bool { return p.engine.has(ctx, name) }); i >= 0 {
		return names[i], nil
	}
	var err error
	for _, name := range names {
		p.notify("pulling %s", name)
		if _, err = p.engine.run(ctx, nil, "pull", "--quiet", "--", name); err == nil || ctx.Err() != nil {
			return name, err
		}
	}
	return "", fmt.Errorf("the node image %s is not in %s and cannot be pulled. Name one with --node-image, "+
		"pick a version that kind publishes with --kubernetes (%s), or make it with `kind build node-image --image %s v%s`. %w",
		names[0], p.engine, strings.Join(published, ", "), names[0], version, err)
}

const memoryKiB = `sed -n 's/^MemTotal: *\([0-9]*\).*/\1/p' /proc/meminfo`

const examination = `cat /kind/version && echo && nproc && ` + memoryKiB + ` &&
cat /proc/sys/fs/inotify/max_user_instances /proc/sys/fs/inotify/max_user_watches`

func (e engine) examine(ctx context.Context, name string) (image, error) {
	found := image{name: name}
	out, err := e.run(ctx, nil, "run", "--rm", "--network=none", "--entrypoint=sh", "--", name, "-c", examination)
	if err == nil {
		_, err = fmt.Sscan(string(out), &found.version, &found.room.cpus, &found.room.memory, &found.room.inotifyInstances, &found.room.inotifyWatches)
	}
	if err != nil {
		return image{}, cmp.Or(ctx.Err(), fmt.Errorf("%s does not run as a node image of kind. Name one that does with --node-image. %w", name, err))
	}
	found.room.memory <<= 10
	found.version = strings.TrimPrefix(found.version, "v")
	return found, nil
}
