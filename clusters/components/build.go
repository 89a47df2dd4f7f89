package components

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/sync/semaphore"
)

func describeBuild(names []string) string {
	programs := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == assetsName })
	if len(programs) == 0 {
		return "fetching its manifests from its Go module"
	}
	return "building " + strings.Join(programs, ", ") + " from source (once, and it can take minutes)"
}

// build makes the named files in the slot's work folder from the component's Go module.
func build(ctx context.Context, at slot, names []string, work *tally) error {
	tool, err := newGoTool(at.work(), work)
	if err != nil {
		return err
	}
	source, err := fetchModule(ctx, tool, at)
	if err != nil {
		return err
	}
	r := recipes[at.component]
	if slices.Contains(names, assetsName) {
		if err := packAssets(filepath.Join(at.work(), assetsName), os.DirFS(source.Dir), r.assets); err != nil {
			return err
		}
	}
	programs := slices.DeleteFunc(slices.Clone(r.programs), func(p program) bool { return !slices.Contains(names, p.name) })
	if len(programs) == 0 {
		return nil
	}
	upstream, err := os.ReadFile(source.GoMod)
	if err != nil {
		return err
	}
	wrapper, err := wrapperModule(r.module, at.version, upstream)
	if err != nil {
		return err
	}
	if err := tool.writeModule(wrapper); err != nil {
		return err
	}
	return compile(ctx, tool, at, programs)
}

// fetchedModule is the output of go mod download.
type fetchedModule struct{ Dir, GoMod, Error string }

func fetchModule(ctx context.Context, tool goTool, at slot) (fetchedModule, error) {
	var fetched fetchedModule
	out, err := tool.run(ctx, "mod", "download", "-json", recipes[at.component].module+"@"+tag(at.version))
	if err == nil {
		return fetched, json.Unmarshal(out, &fetched)
	}
	if json.Unmarshal(out, &fetched) == nil && fetched.Error != "" {
		err = goFailure("mod download", fetched.Error)
	}
	// Proxies refuse an unknown version in many ways. The list of versions tells a typo from an outage.
	if released, listErr := releases(ctx, at.component); listErr == nil && !slices.Contains(released, at.version) {
		err = notReleased(at.component, at.version, released)
	}
	return fetched, err
}

// wrapperModule writes the go.mod of a module that requires the component. Go obeys replace, exclude and godebug
// lines only in the main module, so it repeats upstream's.
func wrapperModule(modulePath, version string, upstreamGoMod []byte) ([]byte, error) {
	upstream, err := modfile.Parse(modulePath+"/go.mod", upstreamGoMod, nil)
	if err != nil {
		return nil, err
	}
	wrapper, err := modfile.Parse("go.mod", []byte(wrapperHeader), nil)
	if err != nil {
		return nil, err
	}
	errs := []error{wrapper.AddRequire(modulePath, tag(version))}
	if upstream.Go != nil {
		errs = append(errs, wrapper.AddGoStmt(upstream.Go.Version))
	}
	for _, setting := range upstream.Godebug {
		errs = append(errs, wrapper.AddGodebug(setting.Key, setting.Value))
	}
	for _, excluded := range upstream.Exclude {
		errs = append(errs, wrapper.AddExclude(excluded.Mod.Path, excluded.Mod.Version))
	}
	for _, line := range upstream.Replace {
		to := line.New
		if strings.HasPrefix(to.Path, "./staging/") {
			// Kubernetes 1.N.P publishes each staging folder as a module at 0.N.P.
			to = module.Version{Path: line.Old.Path, Version: "v0" + strings.TrimPrefix(version, "1")}
		}
		// Any other folder is not in the download, and the module's require line names its release.
		if to.Version != "" {
			errs = append(errs, wrapper.AddReplace(line.Old.Path, "", to.Path, to.Version))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("wrapping %s: %w", modulePath, err)
	}
	wrapper.Cleanup()
	return wrapper.Format()
}

// compiling is held by one build at a time. That keeps every core busy while other builds fetch their modules.
var compiling = semaphore.NewWeighted(1)

// compile builds the programs with one command, so that the packages they share are compiled once.
func compile(ctx context.Context, tool goTool, at slot, programs []program) error {
	r := recipes[at.component]
	ldflags := "-s -w"
	for _, stamp := range r.stamps(at.version) {
		ldflags += " -X " + stamp
	}
	out := filepath.Join(at.work(), "out")
	var packages []string
	for _, p := range programs {
		packages = append(packages, path.Join(r.module, p.dir))
	}
	if _, err := tool.run(ctx, append([]string{"list", "-mod=mod", "-deps"}, packages...)...); err != nil {
		return err
	}
	if err := compiling.Acquire(ctx, 1); err != nil {
		return err
	}
	defer compiling.Release(1)
	args := []string{"build", "-v", "-mod=mod", "-trimpath", "-gcflags=all=-dwarf=false", "-ldflags", ldflags, "-o", out + string(filepath.Separator)}
	if _, err := tool.run(ctx, append(args, packages...)...); err != nil {
		return err
	}
	for _, p := range programs {
		// Go names a binary after the last element of its package that is not a major version.
		pkg, _, _ := module.SplitPathVersion(path.Join(r.module, p.dir))
		if err := os.Rename(filepath.Join(out, path.Base(pkg)), filepath.Join(at.work(), p.name)); err != nil {
			return err
		}
	}
	return nil
}
