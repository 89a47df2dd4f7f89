package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/clusters/components"
)

func newComponentsCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "components",
		Short: "Manage the cache of Kubernetes, etcd, kwok, Karmada and Kyverno programs",
		Long: "Landfall builds the programs that it runs on first use, and caches them. " +
			"LANDFALL_CACHE moves the cache.",
		Args: componentsNoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newComponentsInstallCommand(app), newComponentsListCommand(app), newComponentsPruneCommand(app))
	return cmd
}

func componentsNoArgs(cmd *cobra.Command, args []string) error {
	if err := cobra.NoArgs(cmd, args); err != nil {
		return usageError(err)
	}
	return nil
}

// componentRequest is one COMPONENT[@VERSION] argument.
type componentRequest struct {
	component components.Component
	version   string
}

// parseComponentRequests checks every argument, so that a typo in the last does not wait for the first to be built.
func parseComponentRequests(args []string) ([]componentRequest, error) {
	var requests []componentRequest
	if len(args) == 0 {
		for _, c := range components.All() {
			requests = append(requests, componentRequest{component: c})
		}
	}
	for _, arg := range args {
		name, version, hasVersion := strings.Cut(arg, "@")
		c := components.Component(name)
		if err := c.Check(); err != nil {
			return nil, err
		}
		if hasVersion && version == "" {
			return nil, fmt.Errorf("%q has no version after the @", arg)
		}
		if err := components.CheckVersion(version); err != nil {
			return nil, fmt.Errorf("%s: %w", c, err)
		}
		requests = append(requests, componentRequest{c, version})
	}
	return requests, nil
}

// componentsInstall holds the flags of `components install`.
type componentsInstall struct {
	app      *app
	official bool
	mirror   string
}

func newComponentsInstallCommand(app *app) *cobra.Command {
	install := &componentsInstall{app: app}
	cmd := &cobra.Command{
		Use:   "install [COMPONENT[@VERSION]...]",
		Short: "Install components ahead of a run, and repair damaged ones",
		Long: "Installs each component named, or with no arguments the default version of every one: " +
			"etcd, kubernetes, kwok, karmada and kyverno. A minor version means its newest patch.",
		Example: "  landfall components install\n" +
			"  landfall components install kubernetes@1.35 kyverno@1.18.2\n" +
			"  landfall components install --official kubernetes@1.34.3",
		RunE: install.run,
	}
	cmd.Flags().BoolVar(&install.official, "official", false, "download Kubernetes' official Linux binaries in place of a build")
	cmd.Flags().StringVar(&install.mirror, "mirror", components.OfficialSite, "the `URL` that --official downloads from")
	return cmd
}

func (c *componentsInstall) checkFlags(cmd *cobra.Command, requests []componentRequest) error {
	hasKubernetes := slices.ContainsFunc(requests, func(r componentRequest) bool { return r.component == components.Kubernetes })
	switch {
	case !c.official && cmd.Flags().Changed("mirror"):
		return errors.New("--mirror needs --official")
	case c.official && !hasKubernetes:
		return errors.New("--official applies to kubernetes alone, which is not among the components named")
	}
	return components.CheckMirror(c.mirror)
}

func (c *componentsInstall) run(cmd *cobra.Command, args []string) error {
	requests, err := parseComponentRequests(args)
	if err == nil {
		err = c.checkFlags(cmd, requests)
	}
	if err != nil {
		return usageError(err)
	}
	store, err := c.app.store()
	if err != nil {
		return err
	}
	// All at once, so that one fetches its modules while another is compiled.
	var installs sync.WaitGroup
	installed, errs := make([]components.Install, len(requests)), make([]error, len(requests))
	for i, request := range requests {
		installs.Go(func() {
			if c.official && request.component == components.Kubernetes {
				installed[i], errs[i] = store.InstallOfficial(cmd.Context(), c.mirror, request.version)
			} else {
				installed[i], errs[i] = store.InstallAll(cmd.Context(), request.component, request.version)
			}
		})
	}
	installs.Wait()
	err = cmp.Or(errs...)
	for _, ready := range installed {
		if ready.Component != "" {
			_, unwritten := fmt.Fprintf(c.app.stdout, "%s %s is ready\n", ready.Component, ready.Version)
			err = cmp.Or(err, unwritten)
		}
	}
	if errors.Is(err, components.ErrBadVersion) {
		return usageError(err)
	}
	return err
}

func newComponentsListCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the installed components",
		Args:  componentsNoArgs,
		RunE: func(*cobra.Command, []string) error {
			store, err := app.store()
			if err != nil {
				return err
			}
			entries, err := store.List()
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(app.stdout, 0, 0, 2, ' ', 0)
			_, err = fmt.Fprint(table, componentsTable(store.Dir(), entries))
			return errors.Join(err, table.Flush())
		},
	}
}

// componentsTable returns the listing with tabs between its columns.
func componentsTable(dir string, entries []components.Entry) string {
	if len(entries) == 0 {
		return "Nothing is installed in " + dir + "\n"
	}
	var rows, damage strings.Builder
	for _, entry := range entries {
		version, source := entry.Version, "built"
		if version == entry.Component.DefaultVersion() {
			version += " (default)"
		}
		if entry.Official {
			source = "official"
		}
		if entry.Bundled {
			source = "bundled"
		}
		fmt.Fprintf(&rows, "%s\t%s\t%s\t%s\t%s\t%s\n",
			entry.Component, version, entry.Platform, source, mebibytes(entry.Bytes), strings.Join(entry.Programs, ", "))
		for _, problem := range entry.Damage {
			fmt.Fprintf(&damage, "%s: run `landfall components install %s@%s`\n", problem, entry.Component, entry.Version)
		}
	}
	return "COMPONENT\tVERSION\tPLATFORM\tSOURCE\tSIZE\tPROGRAMS\n" + rows.String() + "\nCache: " + dir + "\n" + damage.String()
}

func mebibytes(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }

func newComponentsPruneCommand(app *app) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove versions other than the defaults, saved etcd data and interrupted installs",
		Args:  componentsNoArgs,
		RunE: func(*cobra.Command, []string) error {
			store, err := app.store()
			if err != nil {
				return err
			}
			pruned, pruneErr := store.Prune(all)
			var text strings.Builder
			for _, what := range pruned.Removed {
				fmt.Fprintf(&text, "Removed %s\n", what)
			}
			for _, what := range pruned.Busy {
				fmt.Fprintf(&text, "Kept %s, which another run is installing\n", what)
			}
			_, err = fmt.Fprintf(app.stdout, "%sFreed %s in %s\n", &text, mebibytes(pruned.Bytes), store.Dir())
			return errors.Join(pruneErr, err)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "remove the default versions too")
	return cmd
}
