//go:build kind

package kind_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/clusters/kind"
	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

const localImage = "example.test/landfall-local:1"

var oneNode = clusters.Topology{Nodes: []clusters.NodeGroup{{Name: "only"}}}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func shell(t *testing.T, script string, args ...string) string {
	t.Helper()
	out, err := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func options(t *testing.T, settings kind.Options) harness.Options {
	t.Helper()
	return harness.Options{Provider: kind.New(must(components.Open(components.Options{}))(t), settings)}
}

func containers(t *testing.T) string {
	t.Helper()
	return shell(t, "docker ps --all --filter label=io.x-k8s.kind.cluster --format '{{.Names}}' | sort")
}

// leavesNothing checks that the test deletes its machines, and never writes the user's kubeconfig.
func leavesNothing(t *testing.T) {
	t.Helper()
	before, kubeconfig := containers(t), filepath.Join(t.TempDir(), "kube", "config")
	t.Setenv("KUBECONFIG", kubeconfig)
	t.Cleanup(func() {
		if after := containers(t); after != before {
			t.Errorf("the engine had\n%s\nand has\n%s", before, after)
		}
		if _, err := os.Stat(filepath.Dir(kubeconfig)); err == nil {
			t.Error("the user's kubeconfig was written")
		}
	})
}

func TestScenarios(t *testing.T) {
	leavesNothing(t)
	shell(t, `GOOS=linux CGO_ENABLED=0 go build -o "$1/pause" ../../hack/kind/pause
		tar -C "$1" -c pause | docker import --change 'ENTRYPOINT ["/pause"]' - "$2"`, t.TempDir(), localImage)
	defer shell(t, `docker rmi "$1"`, localImage)
	runner := must(harness.NewRunner(options(t, kind.Options{LoadImages: []string{localImage}, Patience: 40 * time.Second})))(t)
	defer func() {
		if err := runner.Close(); err != nil {
			t.Error(err)
		}
	}()
	for _, s := range must(scenario.Load([]string{"testdata"}, scenario.Options{}))(t) {
		t.Run(s.Name, func(t *testing.T) {
			outcome := must(runner.Run(t.Context(), []*scenario.Scenario{s}, harness.RunOptions{}))(t).Scenarios[0]
			reported := fmt.Sprintln(outcome.Problem)
			for _, step := range outcome.Steps {
				for _, check := range step.Checks {
					reported += fmt.Sprintln(check.Mismatches)
				}
			}
			if string(outcome.Status) != s.Labels["want"] || !regexp.MustCompile(s.Description).MatchString(reported) {
				t.Fatalf("%s, with\n%s%v", outcome.Status, reported, outcome.Notes)
			}
			if outcome.Status == result.Failed {
				checkLogs(t, outcome.Notes)
			}
		})
	}
}

func checkLogs(t *testing.T, notes []result.Note) {
	t.Helper()
	for _, note := range notes {
		if folder, ok := strings.CutPrefix(note.Message, "the nodes' logs are in "); ok {
			shell(t, `cd "$1"; grep -q 'kubelet\[' node-1.log; grep -q kube-apiserver ./*-control-plane.log; rm -r "$1"`, folder)
			return
		}
	}
	t.Errorf("no logs among %v", notes)
}

func TestCluster(t *testing.T) {
	leavesNothing(t)
	env := must(harness.Start(t.Context(), oneNode, options(t, kind.Options{})))(t)
	defer func() { _ = env.Close() }()
	config := must(env.RESTConfig(clusters.ControlPlane))(t)
	admin := kubernetes.NewForConfigOrDie(config).CoreV1()

	nodes := must(admin.Nodes().List(t.Context(), metav1.ListOptions{}))(t).Items
	pods := must(admin.Pods("").List(t.Context(), metav1.ListOptions{}))(t).Items
	if len(nodes) != 1 || len(pods) > 0 || !strings.HasPrefix(nodes[0].Status.NodeInfo.ContainerRuntimeVersion, "containerd://") {
		t.Fatalf("want one real node and no Pod, got %v and %v", nodes, pods)
	}

	// The second is the bootstrap token of every ordinary kind cluster.
	for _, token := range []string{"", "abcdef.0123456789abcdef"} {
		stranger := rest.AnonymousClientConfig(config)
		stranger.BearerToken = token
		if _, err := kubernetes.NewForConfigOrDie(stranger).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{}); !apierrors.IsUnauthorized(err) {
			t.Errorf("with the token %q: got %v, want to be refused", token, err)
		}
	}

	worker := shell(t, `docker inspect --format '{{.Name}} {{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}' $(docker ps --quiet) |
		sed -n "s,^/\(.*\) $1\$,\1,p"`, nodes[0].Status.Addresses[0].Address)
	if ports := shell(t, `docker port "$1"`, strings.TrimSuffix(worker, "worker")+"control-plane"); strings.Count(ports, "-> 127.0.0.1:") != strings.Count(ports, "->") {
		t.Errorf("a port is published beyond loopback:\n%s", ports)
	}

	// A restarted kubelet reports no memory, which must never pass for a verdict of Pending.
	watch := must(admin.Nodes().Watch(t.Context(), metav1.ListOptions{ResourceVersion: nodes[0].ResourceVersion}))(t)
	defer watch.Stop()
	shell(t, `docker exec "$1" systemctl kill --signal=KILL kubelet`, worker)
	for event := range watch.ResultChan() {
		if node, ok := event.Object.(*corev1.Node); ok && !node.Status.Allocatable.Memory().Equal(*nodes[0].Status.Allocatable.Memory()) {
			t.Logf("the kubelet reports %s of memory", node.Status.Allocatable.Memory())
			break
		}
	}
	if _, err := env.Step(t.Context(), scenario.Step{}); err == nil || !strings.Contains(err.Error(), "kubelet of node/only died") {
		t.Errorf("got %v, want the kubelet's death", err)
	}
}

func TestUnknownFeatureGateIsBadInput(t *testing.T) {
	leavesNothing(t)
	topology := oneNode
	topology.Kubernetes.FeatureGates = map[string]bool{"NoSuchGate": true}
	_, err := harness.Start(t.Context(), topology, options(t, kind.Options{}))
	if err == nil {
		t.Fatal("it started")
	}
	if status, problem := harness.Classify(err); status != result.BadInput || !strings.Contains(problem.Message, "NoSuchGate") {
		t.Errorf("got %s: %v", status, err)
	}
}

// TestKilledRunLeavesNothing runs itself as the victim.
func TestKilledRunLeavesNothing(t *testing.T) {
	const victim = "LANDFALL_TEST_VICTIM"
	if os.Getenv(victim) != "" {
		must(harness.Start(t.Context(), oneNode, options(t, kind.Options{})))(t)
		fmt.Println("started")
		select {}
	}
	leavesNothing(t)
	before := containers(t)
	run := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	run.Env = append(os.Environ(), victim+"=1")
	output := must(run.StdoutPipe())(t)
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "started\n" || containers(t) == before {
		t.Fatalf("the victim did not start: %s", line)
	}
	_ = run.Process.Kill()
	_ = run.Wait()
	for deadline := time.Now().Add(2 * time.Minute); containers(t) != before && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
}
