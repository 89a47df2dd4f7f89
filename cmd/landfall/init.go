package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/manifest"
	"github.com/landfall/landfall/internal/record"
	"github.com/landfall/landfall/reports"
)

// schemaFile is hidden, so that a folder of fixtures can hold it.
const (
	schemaFile    = ".landfall.schema.json"
	schemaComment = "# yaml-language-server: $schema=" + schemaFile + "\n"
)

type initCommand struct {
	*app
	cluster   clusterFlags
	manifests manifestFlags
	path      string
}

func newInitCommand(a *app) *cobra.Command {
	c := &initCommand{app: a}
	cmd := &cobra.Command{
		Use:   "init [FILE...]",
		Short: "Write a first scenario, or record one from manifests",
		Long: "With no FILE, writes a small example that passes. With files, folders or kustomizations, applies them " +
			"and writes a scenario that expects what happened. It never overwrites a file.",
		Example: "  landfall init\n  landfall init policy.yaml app.yaml --topology nodes.yaml",
		RunE:    c.run,
	}
	c.cluster.add(cmd)
	c.manifests.add(cmd)
	cmd.Flags().StringVarP(&c.path, "output", "o", "", "the scenario `file` to write (default: NAME.scenario.yaml, after the last FILE)")
	return cmd
}

type newFile struct {
	path string
	data []byte
}

func (c *initCommand) run(cmd *cobra.Command, paths []string) error {
	if c.path == "" {
		c.path = nameAfter(paths) + ".scenario.yaml"
	}
	if !scenario.IsScenarioFile(c.path) {
		return usageError(fmt.Errorf("--output %s: the name must end in .scenario.yaml, or no search of a folder would find it", c.path))
	}
	folder := filepath.Dir(c.path)
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(c.path), filepath.Ext(c.path)), ".scenario")
	files := []newFile{{path: c.path}}
	if len(paths) == 0 {
		if c.manifests.topology != "" || c.manifests.namespace != "" {
			return usageError(errors.New("--topology and --namespace need manifests to record"))
		}
		files = []newFile{
			{c.path, fmt.Appendf(nil, schemaComment+exampleScenario, quoteYAML(name))},
			{filepath.Join(folder, "web.yaml"), []byte(exampleWorkload)},
			{filepath.Join(folder, "nodes.yaml"), []byte(schemaComment + exampleTopology)},
		}
	}
	for _, file := range files {
		if _, err := os.Lstat(file.path); err == nil {
			return usageError(fmt.Errorf("%s exists, and init overwrites nothing; choose another place with --output", file.path))
		}
	}
	if len(paths) > 0 {
		var err error
		if files[0].data, err = c.record(cmd, name, paths); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return usageError(err)
	}
	for _, file := range files {
		if err := create(file); err != nil {
			return usageError(err)
		}
		_, _ = fmt.Fprintln(c.stdout, "wrote", reports.Printable(file.path))
	}
	if err := create(newFile{filepath.Join(folder, schemaFile), scenario.Schema()}); err != nil && !errors.Is(err, fs.ErrExist) {
		return usageError(err)
	}
	_, err := fmt.Fprintln(c.stdout, "run it with: landfall test", reports.Printable(c.path))
	return err
}

func nameAfter(paths []string) string {
	if len(paths) == 0 {
		return "example"
	}
	last := manifest.Absolute(paths[len(paths)-1])
	if strings.HasPrefix(strings.ToLower(filepath.Base(last)), "kustomization") {
		last = filepath.Dir(last)
	}
	return cmp.Or(strings.Trim(strings.TrimSuffix(filepath.Base(last), filepath.Ext(last)), "./"), "recorded")
}

func create(file newFile) error {
	out, err := os.OpenFile(file.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = out.Write(file.data)
	if err = errors.Join(err, out.Close()); err != nil {
		_ = os.Remove(file.path)
	}
	return err
}

func (c *initCommand) record(cmd *cobra.Command, name string, paths []string) ([]byte, error) {
	var output outputFlags
	terminal, err := output.open(c.app)
	if err != nil {
		return nil, err
	}
	outline, err := c.outline(name, paths)
	if err != nil {
		return nil, err
	}
	runner, err := c.thoroughRunner(&c.cluster)
	if err != nil {
		return nil, err
	}
	defer c.close(runner)
	updater := record.Updater{Runner: runner, Input: c.manifests.Options}
	draft, err := updater.Record(cmd.Context(), c.path, outline)
	terminal.Status("")
	if err != nil {
		return nil, err
	}
	if len(draft.Changes) == 0 {
		if draft.Outcomes[0].Status == result.Skipped {
			draft.Outcomes[0].Status = result.Errored
		}
		defer c.complain(fmt.Errorf("nothing was recorded, and %s was not written", c.path))
		return nil, output.finish(c.app, terminal, &result.Run{Scenarios: draft.Outcomes})
	}
	c.printChanges(draft.Changes, false)
	return draft.Data, nil
}

var outlineTemplate = template.Must(template.New("").Funcs(template.FuncMap{"quote": quoteYAML}).Parse(schemaComment +
	`apiVersion: landfall.test/v1
kind: Scenario
name: {{quote .Name}}
{{- if .TopologyFile}}
topology: {{quote .TopologyFile}}
{{- else}}
topology:
  nodes:
  {{- range .Topology.Nodes}}
    - {name: {{.Name}}, labels: { {{- range $key, $value := .Labels}}{{$key}}: {{$value}}{{end -}} }}
  {{- end}}
  {{- if .Topology.Kyverno}}
  kyverno: {}
  {{- end}}
{{- end}}
steps:
  - apply:
    {{- range .Namespaces}}
      - {apiVersion: v1, kind: Namespace, metadata: {name: {{quote .}}}}
    {{- end}}
    {{- range .Paths}}
      - {{quote .}}
    {{- end}}
    {{- with (index .Steps 0).Namespace}}
    namespace: {{quote .}}
    {{- end}}
`))

// outline is the text of a scenario that applies the manifests and expects nothing yet.
func (c *initCommand) outline(name string, paths []string) ([]byte, error) {
	s, namespaces, err := c.manifests.plan(name, paths)
	if err != nil {
		return nil, err
	}
	folder := manifest.Absolute(filepath.Dir(c.path))
	relative := func(path string) string {
		if near, err := filepath.Rel(folder, manifest.Absolute(path)); err == nil && path != "" {
			return near
		}
		return path
	}
	data := struct {
		*scenario.Scenario
		TopologyFile      string
		Namespaces, Paths []string
	}{Scenario: s, TopologyFile: relative(c.manifests.topology), Namespaces: namespaces}
	for _, path := range paths {
		if relative(path) == "." {
			return nil, usageError(fmt.Errorf("%s would hold the scenario among its manifests; choose another place with --output", path))
		}
		data.Paths = append(data.Paths, relative(path))
	}
	var text bytes.Buffer
	err = outlineTemplate.Execute(&text, data)
	return text.Bytes(), err
}

// quoteYAML writes text as a value that may stand anywhere on one line.
func quoteYAML(text string) string {
	// Text always encodes.
	data, _ := yaml.Marshal(struct {
		List []string `yaml:"l,flow"`
	}{[]string{text}})
	return string(data[len("l: [") : len(data)-len("]\n")])
}
