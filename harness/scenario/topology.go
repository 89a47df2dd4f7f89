package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/manifest"
)

// LoadTopology reads and checks a file of kind Topology. Any error is of type [Errors]. Whether
// it may call outside is for [Validate] or [OutsideTopology] to say.
func LoadTopology(path string) (clusters.Topology, error) {
	read, err := newLoader(Options{}).readTopology(path)
	var errs Errors
	errs.Add(result.Position{}, err)
	return read.topology, errs.Err()
}

// sharedTopology is a topology file, and the files that were read for it.
type sharedTopology struct {
	topology clusters.Topology
	files    []string
}

func (l *loader) readTopology(path string) (sharedTopology, error) {
	root, err := l.readOne(path, "Topology")
	if err != nil {
		return sharedTopology{}, err
	}
	d := decoder{loader: l}
	var file topologyFile
	if d.decodeFile(root, reflect.ValueOf(&file).Elem(), "Topology") {
		d.errs = placeProblems(root, file.Validate())
	}
	return sharedTopology{file.Topology, append(d.read.Files, manifest.Absolute(path))}, d.errs.Err()
}

func (l *loader) readOne(path, kind string) (manifest.Node, error) {
	roots, err := l.files.Documents(path)
	if err != nil {
		return manifest.Node{}, err
	}
	if len(roots) != 1 {
		message := fmt.Sprintf("expected one document of kind %s, found %d documents", kind, len(roots))
		return manifest.Node{}, Errors{{Source: result.Position{File: path, Line: 1}, Message: message}}
	}
	return roots[0], nil
}

func (d *decoder) topologyAt(node manifest.Node, path string) (clusters.Topology, error) {
	read, err := d.topologies.get(beside(node, path), d.readTopology)
	d.read.Files = append(d.read.Files, read.files...)
	return read.topology, err
}

func (d *decoder) inlineTopology(node manifest.Node, fields topologyFields) (clusters.Topology, error) {
	topology := clusters.Topology(fields)
	return topology, placeProblems(node, topology.Validate()).Err()
}

func addNodes(_ *decoder, node manifest.Node, groups []clusters.NodeGroup) (AddNodes, error) {
	var errs Errors
	for _, problem := range clusters.ValidateNodes(groups, field.NewPath("addNodes")) {
		errs.Add(positionOf(node, strings.TrimPrefix(problem.Field, "addNodes")), problem)
	}
	return AddNodes{groups}, errs.Err()
}

func placeProblems(root manifest.Node, problems field.ErrorList) Errors {
	var errs Errors
	for _, problem := range problems {
		errs.Add(positionOf(root, problem.Field), problem)
	}
	return errs
}

// positionOf follows a path such as nodes[0].labels[a.b/c] as far as it was written.
func positionOf(node manifest.Node, path string) result.Position {
	at := node.Position()
	for path != "" {
		var step string
		if inner, bracketed := strings.CutPrefix(path, "["); bracketed {
			step, path, _ = strings.Cut(inner, "]")
		} else {
			path = strings.TrimPrefix(path, ".")
			end := strings.IndexAny(path+".", ".[")
			step, path = path[:end], path[end:]
		}
		if entry, ok := node.Field(step); ok {
			node, at = entry.Value, entry.Key.Position()
		} else if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			node.Node = node.Content[i]
			node = node.Resolve()
			at = node.Position()
		} else {
			break
		}
	}
	return at
}

func resolveVersion(_ *decoder, node manifest.Node, version string) (string, error) {
	folder := manifest.Absolute(beside(node, version))
	notVersion, notFolder := components.CheckVersion(version), components.CheckVersion(folder)
	// A bare name may be that of a folder beside the file, though the working directory has none.
	if components.IsFolder(version) || notVersion != nil && notFolder == nil {
		return folder, notFolder
	}
	return version, notVersion
}

const schedulerConfigKind = "KubeSchedulerConfiguration"

func (d *decoder) schedulerConfigAt(node manifest.Node, path string) (json.RawMessage, error) {
	if strings.Contains(path, "\n") {
		return nil, errors.New("schedulerConfig is a path or a map, not a block of text; drop the |")
	}
	path = beside(node, path)
	root, err := d.readOne(path, schedulerConfigKind)
	if err != nil {
		return nil, err
	}
	d.read.Files = append(d.read.Files, manifest.Absolute(path))
	config, err := toJSON(root)
	if err != nil {
		return nil, err
	}
	return inlineSchedulerConfig(d, root, config)
}

func inlineSchedulerConfig(_ *decoder, node manifest.Node, config json.RawMessage) (json.RawMessage, error) {
	var errs Errors
	errs.Add(node.Position(), checkSchedulerConfig(config))
	return config, errs.Err()
}

func checkSchedulerConfig(config json.RawMessage) error {
	var head struct{ Kind string }
	if len(config) > 0 && (json.Unmarshal(config, &head) != nil || head.Kind != "" && head.Kind != schedulerConfigKind) {
		return errors.New("schedulerConfig must be a " + schedulerConfigKind)
	}
	return nil
}
