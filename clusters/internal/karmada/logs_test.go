package karmada

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	schedulerLog = `I0102 generic_scheduler.go:96] Feasible clusters scores: [{east 100} {west-2 0}]
I0102 util.go:108] Target cluster calculated by estimators: [{east 7 []} {west-2 9 []}]
I0102 scheduler.go:609] ResourceBinding(kube-landfall/probe) scheduled to clusters [{east 3 []}]
I0102 scheduler.go:836] clusterResourceBinding(reader-clusterrole) scheduled to clusters []
I0102 event_handler.go:290] Add event for cluster east
I0102 event_handler.go:290] Add event for cluster kube-landfall-0000-0000-east`
	controllerLog = `E0102 controller.go:1] "Reconciler error" err="no \"path\" name=\"x\"" controller="binding-controller" namespace="default" name="web"
E0102 controller.go:1] "Reconciler error" err="the object has been modified" controller="binding-controller" namespace="default" name="other"`
)

func TestEvidence(t *testing.T) {
	var e evidence
	for line := range strings.Lines(schedulerLog) {
		e.read([]byte(line))
	}
	want := map[string]ranking{"probe": {scores: map[string]int{"east": 100, "west-2": 0}, room: map[string]int{"east": 7, "west-2": 9}}}
	if difference := cmp.Diff(want, e.take().rankings, cmp.AllowUnexported(ranking{})); difference != "" {
		t.Error(difference)
	}
	if seen := e.aliasEvents.Load(); seen != 1 {
		t.Errorf("counted %d events about aliases, want 1", seen)
	}
}

func TestOnlyLastingFailuresAreKept(t *testing.T) {
	var f failures
	for line := range strings.Lines(controllerLog) {
		f.read([]byte(line))
	}
	if difference := cmp.Diff(map[[2]string]string{{bindingController, "default/web"}: `no "path" name="x"`}, f.latest); difference != "" {
		t.Error(difference)
	}
}

func TestGates(t *testing.T) {
	const help options = "New=true|false (ALPHA - default=false)\nOld=true|false (BETA - default=true)\nOff=true|false (BETA - default=false)"
	for _, c := range []struct{ set, want map[string]bool }{
		{nil, map[string]bool{"New": false, "Old": true, "Off": false}},
		{map[string]bool{"AllAlpha": true, "Old": false}, map[string]bool{"New": true, "Old": false, "Off": false}},
		{map[string]bool{"AllBeta": false, "Off": true}, map[string]bool{"New": false, "Old": false, "Off": true}},
	} {
		if difference := cmp.Diff(c.want, help.gates(c.set)); difference != "" {
			t.Errorf("%v: %s", c.set, difference)
		}
	}
}

func FuzzLogs(f *testing.F) {
	for line := range strings.Lines(schedulerLog + "\n" + controllerLog) {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var e evidence
		var failed failures
		e.read(line)
		if kept := failed.read(line); kept != (len(failed.latest) == 1) || len(e.take().rankings) > 1 {
			t.Errorf("%q was read wrongly", line)
		}
	})
}
