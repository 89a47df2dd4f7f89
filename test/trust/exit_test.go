package trust_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/reports"
)

// run is one landfall command, with run folders in a place of the test's own.
type run struct {
	*exec.Cmd
	t      *testing.T
	output bytes.Buffer
	tmp    string
}

// scratch is shorter than a test's own folder, since sockets will be made below it.
func scratch(t *testing.T) string {
	t.Helper()
	folder, err := os.MkdirTemp("", "lf")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return folder
}

func start(t *testing.T, tmp string, args ...string) *run {
	t.Helper()
	r := &run{Cmd: exec.Command(binary, args...), t: t, tmp: tmp}
	r.Env, r.Stdout, r.Stderr = append(os.Environ(), "TMPDIR="+tmp), &r.output, &r.output
	must(t, r.Start())
	t.Cleanup(func() { _ = r.Process.Kill() })
	return r
}

func (r *run) exits(code int, says ...string) {
	r.t.Helper()
	_ = r.Wait()
	missing := slices.ContainsFunc(says, func(text string) bool { return !strings.Contains(r.output.String(), text) })
	if r.ProcessState.ExitCode() != code || missing {
		r.t.Fatalf("%v should exit with %d and say %q, but gave %d:\n%s", r.Args[1:], code, says, r.ProcessState.ExitCode(), &r.output)
	}
}

func runsPod(t *testing.T, kubeconfig string) bool {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return false
	}
	pods, err := kubernetes.NewForConfigOrDie(config).CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{FieldSelector: "status.phase=Running"})
	return err == nil && len(pods.Items) > 0
}

// underWay returns the run's components once its first step has been taken.
func (r *run) underWay() []process {
	r.t.Helper()
	await(r.t, "a running Pod", func() bool {
		paths, _ := filepath.Glob(filepath.Join(r.tmp, "*", "*.admin.kubeconfig"))
		return len(paths) > 0 && runsPod(r.t, paths[0])
	})
	return childrenOf(r.t, r.Process.Pid)
}

func anyAlive(t *testing.T, some []process) bool {
	return slices.ContainsFunc(processes(t), func(p process) bool {
		return slices.ContainsFunc(some, func(q process) bool { return p.pid == q.pid && p.program == q.program })
	})
}

func leftovers(tmp string) []string {
	paths, _ := filepath.Glob(filepath.Join(tmp, "*"))
	return paths
}

func TestBadUsageIsExit2(t *testing.T) {
	tmp := scratch(t)
	for says, args := range map[string][]string{
		"unknown flag":      {"test", "--nope"},
		"unknown command":   {"tset"},
		"no scenario found": {"test", tmp},
		"matches":           {"test", "testdata/passes.yaml", "--run", "other"},
		"--shard":           {"test", "testdata/passes.yaml", "--shard", "3/2"},
		"report.txt":        {"test", "testdata/passes.yaml", "--report", "report.txt"},
		"docker":            {"test", "testdata/passes.yaml", "--provider", "docker"},
		"newest":            {"test", "testdata/passes.yaml", "--kubernetes", "newest"},
		"web.yaml:":         {"test", "testdata/web.yaml"},
	} {
		start(t, tmp, args...).exits(result.ExitBadInput, says)
	}
	start(t, tmp, "test", "testdata/passes.yaml", "--shard", "2/2").exits(result.ExitOK)
}

func TestTwoRunsAtOnce(t *testing.T) {
	tmp := scratch(t)
	passing, failing := start(t, tmp, "test", "--repeat=3", "testdata/passes.yaml"), start(t, tmp, "test", "--repeat=3", "testdata/fails.yaml")
	passing.exits(result.ExitOK, "3 passed")
	failing.exits(result.ExitFailed, "3 failed", "testdata/fails.yaml:7")
	if left := leftovers(tmp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestCtrlCLeavesOnlyTheReport(t *testing.T) {
	report := filepath.Join(t.TempDir(), "result.json")
	r := start(t, scratch(t), "test", "--parallel=1", "--report", report, "testdata/waits.yaml", "testdata/passes.yaml")
	children := r.underWay()
	must(t, r.Process.Signal(os.Interrupt))
	r.exits(result.ExitNoVerdict)
	if left := leftovers(r.tmp); anyAlive(t, children) || len(left) > 0 {
		t.Errorf("left behind: some of %v, or %v", children, left)
	}
	written, err := reports.ReadJSON(report)
	if must(t, err); !written.Interrupted || written.Counts().Errored != 2 {
		t.Errorf("%+v", written)
	}
}

func TestKillLeavesNothingOnceTheNextRunStarts(t *testing.T) {
	r := start(t, scratch(t), "test", "testdata/waits.yaml")
	children := r.underWay()
	if must(t, r.Process.Kill()); len(children) < 5 {
		t.Fatalf("too few components: %v", children)
	}
	_ = r.Wait()
	await(t, "the components to end", func() bool { return !anyAlive(t, children) })
	start(t, r.tmp, "test", "testdata/passes.yaml").exits(result.ExitOK)
	if left := leftovers(r.tmp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestACrashIsExit3AndTheRestStillRun(t *testing.T) {
	report := filepath.Join(t.TempDir(), "result.xml")
	r := start(t, scratch(t), "test", "--parallel=1", "--report", report, "testdata/waits.yaml", "testdata/passes.yaml")
	children := r.underWay()
	scheduler := children[slices.IndexFunc(children, func(p process) bool { return p.program == "kube-scheduler" })]
	must(t, syscall.Kill(scheduler.pid, syscall.SIGKILL))
	r.exits(result.ExitNoVerdict, "kube-scheduler died", "1 passed")
	if written, err := os.ReadFile(report); err != nil || !bytes.Contains(written, []byte("<error")) {
		t.Errorf("%v: %s", err, written)
	}
}

func TestKeepLeavesTheFailureUntilToldToStop(t *testing.T) {
	r := start(t, scratch(t), "test", "--keep", "testdata/fails.yaml")
	r.exits(result.ExitFailed, "KUBECONFIG=", "kill ")
	found := regexp.MustCompile(`KUBECONFIG=(.*)\n.*kill (\d+)`).FindStringSubmatch(r.output.String())
	keeper, _ := strconv.Atoi(found[2])
	kept, children := runsPod(t, found[1]), childrenOf(t, keeper)
	if must(t, syscall.Kill(keeper, syscall.SIGTERM)); !kept {
		t.Error("the kept cluster does not have the scenario's Pod")
	}
	await(t, "the kept cluster to go", func() bool { return !anyAlive(t, children) && len(leftovers(r.tmp)) == 0 })
}

func TestAnUnusableTemporaryFolderNamesTheFix(t *testing.T) {
	start(t, filepath.Join(scratch(t), "absent"), "test", "testdata/passes.yaml").exits(result.ExitNoVerdict, "TMPDIR")
}
