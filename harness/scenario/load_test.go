package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/internal/manifest"
)

const (
	head   = "apiVersion: landfall.test/v1\nkind: Scenario\n"
	single = "{nodes: [{name: node, count: 2, labels: {disk: ssd}}, {name: slow, labels: {disk: hdd, old: ''}}]}"
	fleet  = "{members: [{name: east, labels: {env: prod}, nodes: [{name: a}]}, {name: west, nodes: [{name: b}]}]}"
	holds  = "{expect: [{pods: deploy/web}]}"
	pod    = "{apiVersion: v1, kind: Pod, metadata: {name: p}}"
)

// text is a scenario with its topology on line 4 and its steps from line 6.
func text(name, topology string, steps ...string) string {
	return head + "name: " + name + "\ntopology: " + topology + "\nsteps:\n- " + strings.Join(steps, "\n- ") + "\n"
}

// inFolder writes files into a new working directory.
func inFolder(t testing.TB, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// read takes one document as the file f.
func read(content string, options Options) (*Scenario, error) {
	roots, err := manifest.Parse("f", []byte(content))
	if len(roots) == 0 {
		return nil, err
	}
	scenario, errs := newLoader(options).readScenario(roots[0])
	return scenario, errs.Err()
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got,
		cmpopts.IgnoreTypes(result.Position{}, map[string]int{}),
		cmp.Transformer("text", func(r *regexp.Regexp) string { return fmt.Sprint(r) }),
		cmp.Transformer("text", func(s labels.Selector) string { return fmt.Sprint(s) }),
	); diff != "" {
		t.Error(diff)
	}
}

func TestLoadReadsEveryField(t *testing.T) {
	scenarios, err := Load([]string{"testdata"}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := scenarios[0]
	same(t, clusters.Topology{
		Kyverno: &clusters.Kyverno{},
		Kubernetes: clusters.Kubernetes{
			Version: "1.30", FeatureGates: map[string]bool{"SomeGate": true},
			SchedulerConfig: json.RawMessage(`{"apiVersion":"kubescheduler.config.k8s.io/v1","kind":"KubeSchedulerConfiguration","percentageOfNodesToScore":100}`),
		},
		Nodes: []clusters.NodeGroup{
			{
				Name: "fast", Count: new(2), Labels: map[string]string{"disk": "ssd", "gpu": "true", "generation": "1.10"},
				Taints: []string{"dedicated=db:NoSchedule"}, Capacity: map[string]string{"cpu": "0.5", "pods": "10"},
			},
			{Name: "slow", Labels: map[string]string{"disk": "hdd"}},
		},
	}, s.Topology)

	ref := func(kind, name string) Ref { return Ref{Kind: kind, Name: name} }
	web, slow := ref("deploy", "web"), ref("node", "slow")
	var actions []Action
	for _, step := range s.Steps[1:] {
		actions = append(actions, step.Action)
	}
	same(t, []Action{
		Scale{[]ScaleTarget{{Ref: ref("deploy", "z")}, {Ref: ref("deploy", "a"), Replicas: 6}}},
		Patch{[]PatchTarget{{Ref: slow, Patch: json.RawMessage(`{"metadata":{"labels":{"tier":"low"}}}`)}}},
		Label{[]LabelTarget{{slow, map[string]string{"rack": "1"}, []string{"disk"}}, {ref("no", "fast-1"), map[string]string{"rack": "2"}, nil}}},
		Taint{[]TaintTarget{{slow, []corev1.Taint{{Key: "a", Value: "b", Effect: "NoExecute"}}, []corev1.Taint{{Key: "c"}, {Key: "d", Effect: "NoSchedule"}}}}},
		Restart{web}, Cordon{NodesNamed("slow")}, Uncordon{NodesNamed("slow")}, Drain{NodesNamed("slow")},
		AddNodes{[]clusters.NodeGroup{{Name: "spare", Count: new(2)}}}, RemoveNodes{NodesNamed("spare-1")}, Wait{90 * time.Second},
		Delete{[]Ref{{Namespace: "shop", Kind: "Deployment.apps", Name: "web"}, ref("pod", "bare")}},
	}, actions)
	same(t, []*User{{"ann", []string{"dev"}}, {Name: "bob"}}, []*User{s.Steps[0].As, s.Steps[1].As})

	exactly := func(n int) *Count { return &Count{&n, &n} }
	nodes := func(selector string) *NodeSet {
		set, err := ParseNodeSet(selector)
		if err != nil {
			t.Fatal(err)
		}
		return &set
	}
	match := regexp.MustCompile
	same(t, []Expectation{
		&ExpectPods{
			Pods: PodSet{Ref: Ref{Namespace: "shop", Kind: "deploy", Name: "web"}}, Running: &Count{new(1), new(2)}, Pending: exactly(1),
			Because: []Because{{result.CauseTaint, nodes("disk=ssd")}, {result.CauseResources, &NodeSet{Names: []string{"slow"}}}},
			Message: match("untolerated"), Nodes: nodes("disk in (ssd,hdd)"), NotNodes: &NodeSet{Names: []string{"own", "spare-2"}},
			Eligible: &NodeSet{Names: []string{}}, PerNode: map[string]Count{"slow": *exactly(1)},
			Where:     []Where{{*nodes("pool=own"), Count{Max: new(0)}}},
			Spread:    &Spread{"rack", new(1), new(0), exactly(1)},
			With:      &Relation{PodSet{Selector: nodes("app=cache").Selector}, "disk"},
			ApartFrom: &Relation{PodSet{Selector: nodes("app=batch").Selector, Namespace: "jobs"}, "tier"},
			Evicted:   exactly(0), Rollout: result.RolloutStuck, Refused: match("quota"),
		},
		&ExpectAdmission{Ref: web, Verdict: result.Denied, Policy: "p", Rule: "r", Message: match("m"), Warning: match("w")},
		&ExpectObject{Ref: web, Matches: json.RawMessage(`{"spec":{"replicas":2}}`)},
		&ExpectObject{Ref: ref("deploy", "old"), Absent: true},
		&ExpectReport{Ref: web, Policy: "p", Rule: "r", Result: "fail"},
	}, s.Steps[0].Expect)
	same(t, []Expectation{
		&ExpectPropagation{
			Ref: web, Clusters: []string{}, NotClusters: []string{"west"}, Spread: &Spread{By: "region", Domains: exactly(1)},
			Replicas: map[string]Count{"east": {Min: new(1)}}, Policy: "propagationpolicy/web", Message: match("affinity"),
		},
		&ExpectCaptures{Policy: ref("pp", "web"), Objects: []Ref{web}},
		&ExpectPods{Base: Base{Cluster: "west"}, Pods: PodSet{Ref: web}, Nodes: &NodeSet{Names: []string{"node-1"}}},
	}, scenarios[1].Steps[0].Expect[:3])

	first, objects := s.Steps[0].Expect[0].Common(), s.Steps[0].Action.(Apply).Objects
	same(t, "testdata/all.scenario.yaml:16 18 testdata/web.yaml:1 testdata/all.scenario.yaml:14",
		fmt.Sprint(first.Source, first.Lines["pending"], objects[0].Source, objects[1].Source))
	folder := manifest.Absolute("testdata")
	same(t, []string{folder + "/all.scenario.yaml", folder + "/nodes.yaml", folder + "/scheduler.yaml", folder + "/web.yaml"}, s.Files)
	if shared := scenarios[1].Steps[0].Action.(Apply).Objects[0]; shared.Unstructured != objects[0].Unstructured {
		t.Error("a shared fixture was parsed twice")
	}
	for _, scenario := range scenarios {
		if err := Validate(scenario, Options{}); err != nil {
			t.Error(err)
		}
	}
}

func TestLoadFindsFiles(t *testing.T) {
	inFolder(t, map[string]string{
		"s/b.scenario.yml": text("b", single, holds), "s/a/a.scenario.yaml": text("a", single, holds), "s/named.txt": text("named", single, holds),
		"s/.git/x.scenario.yaml": "{", "twin.yaml": text("a", single, holds), "none/x.yaml": "",
	})
	if err := os.Symlink("..", "s/a/loop"); err != nil {
		t.Fatal(err)
	}
	for paths, want := range map[string]string{
		"":                                 "a b",
		"s/named.txt s ./s/b.scenario.yml": "named a b",
		"s twin.yaml":                      `twin.yaml:1: the scenario at s/a/a.scenario.yaml:1 is named "a" too`,
		"none":                             "no scenario found in none; a folder is searched for *.scenario.yaml and *.scenario.yml",
		"s gone":                           "cannot read gone: no such file or directory",
		"none/x.yaml twin.yaml":            "none/x.yaml:1: the file holds no scenario",
	} {
		scenarios, err := Load(strings.Fields(paths), Options{})
		var got []string
		for _, scenario := range scenarios {
			got = append(got, scenario.Name)
		}
		if err != nil {
			got = append(got, err.Error())
		}
		same(t, want, strings.Join(got, " "))
	}
}

func TestVersionFolderIsBesideTheFile(t *testing.T) {
	for _, folder := range []string{"bin", "./bin"} {
		inFolder(t, map[string]string{"d/t.yaml": "apiVersion: landfall.test/v1\nkind: Topology\nkubernetes: {version: " + folder + "}", "d/bin/x": ""})
		topology, err := LoadTopology("d/t.yaml")
		if want := manifest.Absolute("d/bin"); topology.Kubernetes.Version != want || err != nil {
			t.Errorf("got %s, %v; want %s", topology.Kubernetes.Version, err, want)
		}
	}
}

// Whatever nodes there are, a name or a label value is accepted exactly if a node has it.
func TestOnlyWhatExistsCanBeNamed(t *testing.T) {
	word := rapid.StringMatching(`[any1][o0]?`)
	type example struct {
		Groups     map[string]int
		Name, Disk string
	}
	examples := rapid.Custom(func(t *rapid.T) example {
		suffix := rapid.SampledFrom([]string{"", "-1", "-3"})
		return example{rapid.MapOfN(word, rapid.IntRange(1, 4), 1, 8).Draw(t, "groups"), word.Draw(t, "name") + suffix.Draw(t, "suffix"), word.Draw(t, "disk")}
	})
	for seed := range 300 {
		e := examples.Example(seed)
		var groups []string
		hasName := false
		for name, count := range e.Groups {
			groups = append(groups, fmt.Sprintf("{name: %s, count: %d, labels: {disk: %s}}", name, count, name))
			hasName = hasName || e.Name == name+"-1" || e.Name == name+"-3" && count >= 3
		}
		list := "[" + strings.Join(groups, ", ") + "]"
		for set, want := range map[string]bool{"[" + e.Name + "]": hasName, "disk=" + e.Disk: e.Groups[e.Disk] > 0} {
			expect := "{expect: [{pods: deploy/web, notNodes: " + set + "}]}"
			for _, content := range []string{text("s", "{nodes: "+list+"}", expect), text("s", "{}", expect, "addNodes: "+list)} {
				if _, err := read(content, Options{}); (err == nil) != want {
					t.Fatalf("seed %d: %v, in\n%s", seed, err, content)
				}
			}
		}
	}
}

func FuzzScenario(f *testing.F) {
	all, err := os.ReadFile("testdata/all.scenario.yaml")
	if err != nil {
		f.Fatal(err)
	}
	for document := range strings.SplitSeq(strings.NewReplacer("web.yaml", pod, "nodes.yaml", single).Replace(string(all)), "---\n") {
		f.Add(document)
	}
	f.Add(text("s", single, "apply: ["+pod+"]", holds))
	path := regexp.MustCompile(`\.\.|\\|(^|[^a-z])/`)
	f.Fuzz(func(t *testing.T, content string) {
		if path.MatchString(content) {
			t.Skip("it may name a file outside the package")
		}
		scenario, err := read(content, Options{})
		if err != nil && !errors.As(err, new(Errors)) {
			t.Fatalf("a %T: %v", err, err)
		}
		if err == nil && scenario != nil {
			if err := Validate(scenario, Options{}); err != nil {
				t.Fatalf("read accepts what Validate refuses: %v", err)
			}
		}
	})
}

func BenchmarkLoad200Scenarios(b *testing.B) {
	web, err := os.ReadFile("testdata/web.yaml")
	if err != nil {
		b.Fatal(err)
	}
	apply := "apply:\n  - " + strings.ReplaceAll(string(web), "\n", "\n    ")
	files := map[string]string{}
	for i := range 200 {
		files[fmt.Sprintf("%d.scenario.yaml", i)] = text(fmt.Sprint(i), single, apply, "scale: {deploy/web: 6}",
			"expect: [{pods: deploy/web, running: 5, nodes: disk=ssd, spread: {by: disk, maxSkew: 1}}]")
	}
	inFolder(b, files)
	for b.Loop() {
		if _, err := Load(nil, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
