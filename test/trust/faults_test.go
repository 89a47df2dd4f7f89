package trust_test

import (
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// Each scenario needs every one of its programs, so a fault in one can give no verdict.
func TestAFaultyComponentIsNamed(t *testing.T) {
	programs := map[string][]string{"testdata/passes.yaml": {"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kwok"}}
	if *soak {
		programs["testdata/fleet.yaml"] = []string{
			"kyverno", "karmada-aggregated-apiserver", "karmada-webhook", "karmada-controller-manager", "karmada-scheduler",
		}
	}
	for path, names := range programs {
		for _, program := range names {
			for fault, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "paused": syscall.SIGSTOP} {
				t.Run(program+" "+fault, func(t *testing.T) { runWithFault(t, load(t, path)[0], program, signal) })
			}
		}
	}
}

func runWithFault(t *testing.T, s *scenario.Scenario, program string, signal syscall.Signal) {
	env, err := harness.Start(t.Context(), s.Topology, harness.Options{Timeout: time.Duration(sized(4, 10)) * time.Second})
	must(t, err)
	defer func() { must(t, env.Close()) }()
	children := childrenOf(t, os.Getpid())
	victim := children[slices.IndexFunc(children, func(p process) bool { return p.program == program })]
	must(t, syscall.Kill(victim.pid, signal))
	for _, step := range s.Steps {
		taken, err := env.Step(t.Context(), step)
		if taken.Failed() {
			t.Fatalf("a wrong verdict: %+v", taken.Checks)
		}
		if err == nil {
			continue
		}
		if status, problem := harness.Classify(err); status != result.Errored || problem.Component != program && problem.Component != program+" (east)" {
			t.Fatalf("%s: %+v", status, problem)
		}
		return
	}
	t.Log("the scenario got the right verdict without it")
	if len(s.Topology.Members) == 0 {
		t.Error("but it cannot have")
	}
}
