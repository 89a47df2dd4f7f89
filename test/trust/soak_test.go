package trust_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/reports"
)

var soakRuns = flag.Int("runs", 2000, "scenario runs under -soak")

const brokenSuffix = "-broken"

// broken copies a scenario, with its last exact count of running Pods off by one. It returns nil
// if there is none.
func broken(s *scenario.Scenario) *scenario.Scenario {
	twin := *s
	twin.Name, twin.Steps = s.Name+brokenSuffix, slices.Clone(s.Steps)
	for i, step := range slices.Backward(twin.Steps) {
		for j, expectation := range step.Expect {
			if pods, ok := expectation.(*scenario.ExpectPods); ok && pods.Running != nil && pods.Running.Max != nil {
				wrong := *pods
				wrong.Running = &scenario.Count{Min: new(*pods.Running.Max + 1)}
				twin.Steps[i].Expect = slices.Clone(step.Expect)
				twin.Steps[i].Expect[j] = &wrong
				return &twin
			}
		}
	}
	return nil
}

// The scheduling suite and its broken twins, shuffled, in parallel, on busy cores.
func TestVerdictsHoldUnderLoad(t *testing.T) {
	var all []*scenario.Scenario
	for _, s := range load(t, "../../suites/scheduling") {
		if twin := broken(s); twin != nil {
			all = append(all, twin)
		}
		all = append(all, s)
	}
	for range sized(0, runtime.NumCPU()) {
		// It ends by itself should this process be killed.
		burner := exec.CommandContext(t.Context(), "sh", "-c", "while kill -0 $PPID; do :; done")
		must(t, burner.Start())
		t.Cleanup(func() { _ = burner.Wait() })
	}
	runner, err := harness.NewRunner(harness.Options{})
	must(t, err)
	defer func() { must(t, runner.Close()) }()
	random := rand.New(rand.NewPCG(1, 1))
	var times []time.Duration
	var heaps []uint64
	for left, wrong := sized(20, *soakRuns), 0; left > 0; left -= len(all) {
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		run, err := runner.Run(t.Context(), all[:min(left, len(all))], harness.RunOptions{Parallel: 2, Brief: true})
		must(t, err)
		for _, outcome := range run.Scenarios {
			if want := map[bool]result.Status{false: result.Passed, true: result.Failed}[strings.HasSuffix(outcome.Name, brokenSuffix)]; outcome.Status != want {
				t.Errorf("%s: want %s, got %s\n%s", outcome.Name, want, outcome.Status, reports.Failures(outcome))
				wrong++
			}
		}
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		if left >= len(all) {
			times, heaps = append(times, run.Duration), append(heaps, memory.HeapAlloc)
		}
		t.Logf("%d runs (%d should fail) in %s: %d wrong so far, heap %d MiB, components %d MiB",
			len(run.Scenarios), run.Counts().Failed, run.Duration.Round(time.Second), wrong, memory.HeapAlloc>>20, componentMemory(t)>>10)
	}
	// The first round pays for starts. Time is only logged, since it depends on the machine's other work.
	if n := len(heaps); n > 2 && heaps[n-1] > heaps[1]*3/2+8<<20 {
		t.Errorf("the heap grew: %v, in rounds of %v", heaps, times)
	}
}

// componentMemory is in KiB.
func componentMemory(t *testing.T) (total int) {
	for _, child := range childrenOf(t, os.Getpid()) {
		output, _ := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(child.pid)).Output()
		kib, _ := strconv.Atoi(strings.TrimSpace(string(output)))
		total += kib
	}
	return total
}
