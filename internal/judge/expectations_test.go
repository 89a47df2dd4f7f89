package judge_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
	"github.com/landfall/landfall/internal/judge"
)

func requests() *result.Observation {
	o := cluster()
	o.Requests = []result.Request{
		{Object: id("pod/good"), Verdict: result.Admitted, Warnings: []string{"deprecated"}},
		{Object: id("pod/bare"), Verdict: result.Denied, Message: "team is required", Source: result.Position{File: "pods.yaml", Line: 9},
			Denials: []result.Denial{{Policy: "team", Rule: "autogen-cronjob-label"}, {Policy: "images", Rule: "tag"}}},
		{Object: id("pod/twice"), Verdict: result.Admitted},
		{Object: id("pod/twice"), Verdict: result.Invalid},
		{Object: result.ObjectID{Kind: "Ingress", Name: "old"}, Verdict: result.Invalid, NotServed: true},
	}
	return o
}

func TestAdmission(t *testing.T) {
	type admission = scenario.ExpectAdmission
	good, bare, re := ref("pod/good"), ref("pod/bare"), regexp.MustCompile
	for name, c := range map[string]struct {
		expect admission
		want   string
	}{
		"admitted":               {admission{Ref: good, Verdict: result.Admitted, Warning: re("deprec")}, ""},
		"denied":                 {admission{Ref: bare, Verdict: result.Denied, Policy: "team", Rule: "label", Message: re("team is")}, ""},
		"not served":             {admission{Ref: ref("ingress/old"), Verdict: result.Invalid}, ""},
		"not denied":             {admission{Ref: good, Verdict: result.Denied, Policy: "typo"}, "verdict | no policy named typo"},
		"a policy means denied":  {admission{Ref: good, Policy: "team"}, "verdict"},
		"no verdict is admitted": {admission{Ref: bare}, "verdict | team is required"},
		"invalid is not denied":  {admission{Ref: ref("pod/twice"), Verdict: result.Denied}, "verdict verdict | API server itself"},
		"every request counts":   {admission{Ref: ref("pod/twice"), Verdict: result.Admitted}, "verdict"},
		"no request":             {admission{Ref: ref("pod/god"), Verdict: result.Admitted}, "admission | did you mean pod/good?"},
		"another policy":         {admission{Ref: bare, Policy: "quota"}, "policy | images (rule tag)"},
		"another policy's rule":  {admission{Ref: bare, Policy: "team", Rule: "tag"}, "rule"},
		"another message":        {admission{Ref: bare, Message: re("owner")}, "message"},
		"another warning":        {admission{Ref: good, Warning: re("removed")}, "warning"},
	} {
		t.Run(name, func(t *testing.T) { verify(t, requests(), &c.expect, c.want) })
	}
}

func TestReport(t *testing.T) {
	o := changed(cluster(), func(c *result.Cluster) {
		c.Reports = []result.PolicyResult{
			{Object: id("pod/a"), Policy: "default/team", Rule: "autogen-label", Result: "fail", Message: "no team"},
			{Object: id("pod/a"), Policy: "default/team", Rule: "owner", Result: "pass"},
		}
	})
	for _, c := range [][5]string{
		{"pod/a", "team", "label", "fail", ""},
		{"pod/a", "team", "label", "pass", "result | no team"},
		{"pod/a", "team", "", "pass", "result"},
		{"pod/a", "team", "other", "pass", "report | its entries"},
		{"pod/a", "images", "", "pass", "report"},
		{"pod/b", "team", "", "", "report | reported nothing"},
		{"pod/typo", "team", "", "", "report | never existed"},
	} {
		t.Run(strings.Join(c[:4], " "), func(t *testing.T) {
			verify(t, o, &scenario.ExpectReport{Ref: ref(c[0]), Policy: c[1], Rule: c[2], Result: c[3]}, c[4])
		})
	}
}

func drained(blocked ...result.BlockedEviction) *result.Observation {
	o := cluster()
	o.Drain = &result.Drain{Node: "a1", Blocked: blocked}
	return o
}

func TestDrain(t *testing.T) {
	blocked := drained(result.BlockedEviction{Pod: result.PodID{Name: "web-0"}, Message: "budget"})
	verify(t, blocked, &scenario.ExpectDrain{Nodes: scenario.NodesNamed("a1"), Blocked: true}, "")
	verify(t, drained(), &scenario.ExpectDrain{Nodes: scenario.NodesNamed("a1")}, "")
	verify(t, blocked, &scenario.ExpectDrain{Nodes: scenario.NodesNamed("a1")}, "blocked | budget")
	verify(t, drained(), &scenario.ExpectDrain{Nodes: scenario.NodesNamed("a1"), Blocked: true}, "blocked")
	verify(t, drained(), &scenario.ExpectDrain{Nodes: scenario.NodesNamed("a2")}, "drain")
	verify(t, cluster(), &scenario.ExpectDrain{Nodes: scenario.NodesNamed("a1")}, "drain")
}

func TestStepChecksWhatItTakesForGranted(t *testing.T) {
	o := requests()
	o.Drain = drained(result.BlockedEviction{Message: "budget"}).Drain
	failures := func(expect ...scenario.Expectation) string {
		checks, err := judge.Step(input(o, expect...))
		if err != nil {
			t.Fatal(err)
		}
		var failed []string
		for _, check := range checks {
			if check.Failed() {
				failed = append(failed, check.Subject+"@"+check.Source.String())
			}
		}
		return strings.Join(failed, " ")
	}
	if got, want := failures(), "admission: pod/bare@pods.yaml:9 admission: pod/twice@ admission: ingress/old@ drain: node/a1@"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	got := failures(&scenario.ExpectAdmission{Ref: ref("pod/bare"), Verdict: result.Denied},
		&scenario.ExpectAdmission{Ref: ref("ingress/old"), Verdict: result.Invalid}, &scenario.ExpectDrain{Nodes: scenario.NodesNamed("a1"), Blocked: true})
	if want := "admission: pod/twice@"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMissingEvidenceIsNoVerdict(t *testing.T) {
	forget := func(p *result.Pod) { p.Placement, p.RuledOut = nil, nil }
	o := cluster(with(placed("web", "a1"), forget), placed("cache", "a1"), with(waiting(), forget))
	for i, e := range []pods{
		{Eligible: named("a1")},
		{Because: []scenario.Because{{Cause: result.CauseTaint, Nodes: named("a1")}}},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			e.Pods, e.Pending = deployment("web"), count(1)
			checks, err := judge.Step(input(o, &e))
			if _, ok := errors.AsType[*judge.MissingEvidenceError](err); !ok || checks[0].Skipped == "" {
				t.Errorf("got %+v and error %v, want missing evidence", checks, err)
			}
			if needs := judge.Needs(scenario.Step{Expect: []scenario.Expectation{&e}}); needs != (judge.Evidence{Eligible: e.Because == nil, RuledOut: e.Because != nil}) {
				t.Errorf("needs %+v", needs)
			}
			e.Running = count(2)
			verify(t, o, &e, "running")
		})
	}
}

func TestNeeds(t *testing.T) {
	step := scenario.Step{Expect: []scenario.Expectation{&pods{Running: count(1)}, &scenario.ExpectReport{}, &scenario.ExpectObject{}}}
	if got := judge.Needs(step); got != (judge.Evidence{Reports: true, Objects: true}) {
		t.Errorf("got %+v", got)
	}
}

func TestBadInput(t *testing.T) {
	for name, c := range map[string]struct {
		seen   *result.Observation
		expect scenario.Expectation
	}{
		"unknown kind":      {cluster(), &pods{Pods: scenario.PodSet{Ref: ref("deplyment/web")}}},
		"unknown cluster":   {cluster(), &pods{Base: scenario.Base{Cluster: "mars"}, Pods: deployment("web")}},
		"no members":        {cluster(), &scenario.ExpectPropagation{Ref: ref("deployment/web"), Clusters: []string{}}},
		"unknown member":    {fleet(), &scenario.ExpectPropagation{Ref: ref("deployment/web"), NotClusters: []string{"mars"}}},
		"captures by a Pod": {fleet(), &scenario.ExpectCaptures{Policy: ref("pod/a")}},
	} {
		_, err := judge.Step(input(c.seen, c.expect))
		if _, ok := errors.AsType[*judge.BadInputError](err); !ok {
			t.Errorf("%s: got %v, want bad input", name, err)
		}
	}
}

func TestFailureHasItsLineAndFocus(t *testing.T) {
	base := scenario.Base{Source: result.Position{File: "s.yaml", Line: 4}, Lines: map[string]int{"nodes": 6}}
	expect := &pods{Base: base, Pods: deployment("web"), Nodes: having("disk=ssd")}
	check, err := judge.Expectation(input(cluster(placed("web", "b1"), waiting()), expect), expect)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("%v %v %v", check.Mismatches[0].Source, check.Mismatches[1].Source, check.Focus)
	if want := "s.yaml:4 s.yaml:6 {deployment/web [{ default web-0} { default web-x}] [] [disk]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
