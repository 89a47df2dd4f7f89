package main

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/landfall/landfall/internal/importer"
	"github.com/landfall/landfall/internal/manifest"
	"github.com/landfall/landfall/reports"
)

type importCommand struct {
	*app
	cluster                     clusterFlags
	context, kubeconfig, folder string
	namespaces                  []string
	noTrial                     bool
}

func newImportCommand(a *app) *cobra.Command {
	c := &importCommand{app: a}
	cmd := &cobra.Command{
		Use:   "import --context NAME",
		Short: "Write a topology, fixtures and a baseline scenario from a live cluster",
		Long: "Reads a live cluster or Karmada control plane, with get and list only, and writes a copy that test and diff can run. " +
			"It copies no Secret, ConfigMap, environment variable, command or annotation, and replaces no file. " +
			"It then tries the copy on clusters of its own, to record what the baseline can expect.",
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	c.cluster.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.context, "context", "", "the `name` of the kubeconfig context to read")
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "the kubeconfig `file` (default: as for kubectl)")
	flags.StringSliceVarP(&c.namespaces, "namespace", "n", nil, "import only these `namespaces`; repeatable (default: all)")
	flags.StringVarP(&c.folder, "output", "o", "imported", "the `folder` to write to")
	flags.BoolVar(&c.noTrial, "no-trial", false, "skip the trial run; the baseline then expects no placement")
	return cmd
}

func (c *importCommand) restConfig() (*rest.Config, error) {
	if c.context == "" {
		return nil, errors.New("name the cluster to read with --context; the current context is never assumed")
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	// Migration would write a kubeconfig.
	rules.ExplicitPath, rules.MigrationRules = c.kubeconfig, nil
	config, err := rules.Load()
	if err != nil {
		return nil, err
	}
	if config.Contexts[c.context] == nil {
		return nil, fmt.Errorf("the kubeconfig has no context %q; it has %q", c.context, slices.Sorted(maps.Keys(config.Contexts)))
	}
	return clientcmd.NewNonInteractiveClientConfig(*config, c.context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
}

func (c *importCommand) run(cmd *cobra.Command, _ []string) error {
	for _, name := range c.namespaces {
		if problems := validation.ValidateNamespaceName(name, false); len(problems) > 0 {
			return usageError(fmt.Errorf("--namespace %q: %s", name, problems[0]))
		}
	}
	config, err := c.restConfig()
	if err != nil {
		return usageError(err)
	}
	if err := importer.CheckFolder(c.folder); err != nil {
		return usageError(fmt.Errorf("%w; import replaces no file, so give --output another folder", err))
	}
	options, err := c.cluster.options(c.app)
	if err != nil {
		return err
	}
	name := filepath.Base(manifest.Absolute(c.folder)) + "-baseline"
	imported, err := importer.Read(cmd.Context(), config, importer.Options{Name: name, Namespaces: c.namespaces})
	if errors.Is(err, importer.ErrNoNamespace) {
		return usageError(err)
	} else if err != nil {
		return err
	}
	var trial error
	if !c.noTrial {
		_, _ = fmt.Fprintln(c.stderr, "read the cluster; trying the copy")
		if trial = imported.Replay(cmd.Context(), options); cmd.Context().Err() != nil {
			return cmd.Context().Err()
		}
	}
	if err := imported.Write(c.folder); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(c.stdout, "wrote %s: %s\n", reports.Printable(c.folder), imported.Summary())
	for _, gap := range imported.Gaps {
		_, _ = fmt.Fprintln(c.stdout, "  -", reports.Printable(gap))
	}
	_, _ = fmt.Fprintf(c.stdout, "%s says what is never copied. Next: landfall test %s\n", importer.NotesFile, reports.Printable(c.folder))
	if trial != nil {
		return fmt.Errorf("the files are written, but their trial run failed: %w", trial)
	}
	return nil
}
