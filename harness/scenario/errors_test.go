package scenario

import (
	"errors"
	"strings"
	"testing"

	"github.com/landfall/landfall/clusters/topologies"
)

// refused checks that there is exactly one error, which starts with place and has message in it.
func refused(t *testing.T, content, place, message string) {
	t.Helper()
	_, err := read(content, Options{})
	var errs Errors
	if !errors.As(err, &errs) || len(errs) != 1 || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), message) {
		t.Errorf("got %v\nwant %s ... %s, in\n%s", err, place, message, content)
	}
}

func TestBadFile(t *testing.T) {
	inFolder(t, map[string]string{
		"t.yaml":   "apiVersion: landfall.test/v1\nkind: Topology\nnodes:\n- name: a\n  labels:\n    a.io/b: c d",
		"pod.yaml": pod, "two.yaml": "a: 1\n---\nb: 2",
	})
	good := text("s", single, holds)
	for _, test := range [][3]string{
		{pod, "f:1:", `expected kind Scenario, found "Pod"`},
		{"- a", "f:1:", "a scenario must be a map, not a list"},
		{strings.Replace(good, "v1", "v2", 1), "f:1:", `did you mean "landfall.test/v1"?`},
		{strings.Replace(good, "name: s\n", "", 1), "f:1:", `needs the key "name"`},
		{strings.Replace(good, "steps", "step", 1), "f:5:", `did you mean "steps"?`},
		{text(`"a\nb"`, single, holds), "f:3:", "on one line"},
		{good + "labels: {a b: c}", "f:7:", "bad label key"},
		{text("s", single, "apply: pod.yaml"), "f:5:", "no expectation"},
		{text("s", "", holds), "f:4:", "topology has no value"},
		{text("s", "gone.yaml", holds), "f:4:", "cannot read gone.yaml"},
		{text("s", "t.yaml", holds), "t.yaml:6:", "nodes[0].labels[a.io/b]"},
		{text("s", "pod.yaml", holds), "pod.yaml:1:", "expected kind Topology"},
		{text("s", "two.yaml", holds), "two.yaml:1:", "found 2 documents"},
		{text("s", "\n  nodes:", holds), "f:5:", "nodes has no value"},
		{text("s", "{nodes: [{name: a, count: 1000000}]}", holds), "f:4:", "the limit is 10000 nodes"},
		{text("s", "{nodes: [{name: a, labels: {b: }}]}", holds), "f:4:", `write "" for an empty one`},
		{text("s", "{nodes: [{name: a, taint: []}]}", holds), "f:4:", `did you mean "taints"?`},
		{text("s", "{kyverno: false}", holds), "f:4:", "kyverno must be a map"},
		{text("s", "{kubernetes: {version: newest}}", holds), "f:4:", "newest"},
		{text("s", "{kubernetes: {featureGates: {A: 'true'}}}", holds), "f:4:", "true or false"},
		{text("s", "{kubernetes: {schedulerConfig: pod.yaml}}", holds), "pod.yaml:1:", "must be a KubeSchedulerConfiguration"},
		{text("s", "{kubernetes: {schedulerConfig: {extenders: [{}]}}}", holds), "f:4:", "--allow-outside"},
	} {
		refused(t, test[0], test[1], test[2])
	}
}

func TestBadStep(t *testing.T) {
	inFolder(t, map[string]string{"empty.yaml": "# nothing\n---\n"})
	kyverno := "apply: [{apiVersion: kyverno.io/v1, kind: Policy, metadata: {name: p}}]"
	karmada := "apply: [{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: p}}]"
	for topology, tests := range map[string][][2]string{
		single: {
			{"aply: [a]", `did you mean "apply"?`},
			{"name: idle", "no action and no expectation"},
			{"wait: 1s, drain: slow", "at most one action, and this has drain and wait"},
			{"apply: []", "apply has no object"},
			{"apply: [empty.yaml]", "empty.yaml holds no Kubernetes object"},
			{"apply: [gone.yaml]", "cannot read gone.yaml"},
			{"apply: ['https://example.com/a.yaml']", "cannot be a URL"},
			{"apply: [{kind: Pod, metadata: {name: p}}]", "no apiVersion"},
			{kyverno, `add "kyverno: {}" to the topology`},
			{karmada, "needs Karmada"},
			{"delete: [web]", "no such file, and"},
			{"delete: [dir/gone.yaml]", "cannot read dir/gone.yaml"},
			{"delete: [node/slo]", `did you mean "slow"?`},
			{"scale: {}", "scale has no workload"},
			{"scale: {web: 1}", "not a reference"},
			{"scale: {A/deploy/web: 1}", "cannot be a namespace"},
			{"scale: {deploy/web: -1}", "whole number"},
			{"scale: {deploy/web: 010}", "octal"},
			{"patch: {deploy/web: {}}", "something in it"},
			{"patch: {deploy/web: [a]}", "must be a map, not a list"},
			{"label: {node/slow: disk}", "not a label change"},
			{"label: {node/slow: ''}", "no change"},
			{"label: {node/slow: a=1 a=2}", "set twice"},
			{"label: {node/slow: a=1 a-}", "both set and removed"},
			{"label: {node/slow: a=b=c}", "bad value"},
			{"label: {node/slow: dsik-}", `did you mean "disk"?`},
			{"taint: {node/slow: a=b}", "has no effect"},
			{"taint: {node/slow: a=b-}", "to remove one"},
			{"taint: {node/slow: []}", "no change"},
			{"taint: {node/slow: 'a:NoSchedule a-'}", "both added and removed"},
			{"taint: {pod/a: a-}", "taint takes node/NAME or cluster/NAME"},
			{"taint: {cluster/a: a-}", "no members"},
			{"cordon: node-3", `no node is named "node-3"`},
			{"drain: pod/a", "pod/a is not a node"},
			{"drain: disk=tape", "no node has the label disk=tape"},
			{"replaceNodes: []", "replaceNodes has no node"},
			{"taint: {disk=tape: 'a:NoSchedule'}", "no node has the label disk=tape"},
			{"addNodes: []", "addNodes has no node"},
			{"addNodes: [{name: slow}]", "already"},
			{"addNodes: [{name: a, count: 0}]", "addNodes[0].count"},
			{"addNodes: [{name: a, count: 9999}]", "the limit is 10000"},
			{"removeNodes: [slow, slow]", "twice"},
			{"disconnect: east", "no members"},
			{"wait: 5", "not a duration"},
			{"wait: 0s", "longer than zero"},
			{"wait: 1s, as: ann", "as has no effect"},
			{"cordon: slow, as: ''", "needs a user name"},
			{"wait: 1s, cluster: east", "no members"},
			{"wait: 1s, namespace: A", "cannot be a namespace"},
		},
		fleet: {
			{"cordon: a", "control plane has no nodes"},
			{"addNodes: [{name: c}]", "control plane has no nodes"},
			{"cordon: b, cluster: east", `no node of member east is named "b"`},
			{"wait: 1s, cluster: eats", `did you mean "east"?`},
			{"reconnect: wets", `did you mean "west"?`},
			{"label: {cluster/north: a=b}", `no member is named "north"`},
			{"taint: {cluster/east: a-}, cluster: east", "tainted on the control plane"},
			{"delete: [cluster/east]", "use disconnect"},
			{kyverno + ", cluster: west", `add "kyverno: {}" to member west`},
			{karmada + ", cluster: west", "belongs on the Karmada control plane"},
		},
	} {
		for _, test := range tests {
			refused(t, text("s", topology, "{"+test[0]+"}", holds), "f:6:", test[1])
		}
	}
}

func TestBadExpectation(t *testing.T) {
	const pods, admission, propagation = "pods: deploy/web, ", "admission: pod/p, ", "propagation: pod/p, "
	for topology, tests := range map[string][][2]string{
		single: {
			{"pod: deploy/web", `unknown expectation "pod"; did you mean "pods"?`},
			{"running: 1", "needs one of these keys"},
			{pods + "object: pod/p", "two expectations"},
			{pods + "runing: 1", `did you mean "running"?`},
			{pods + "running: ", "running has no value"},
			{pods + "nodes: ", "nodes has no value"},
			{pods + "cluster: ''", "cluster is empty"},
			{pods + "running: 1.5", "whole number"},
			{pods + "running: {}", "needs min or max"},
			{pods + "running: {min: 2, max: 1}", "min 2 is above max 1"},
			{pods + "running: {min: 0}, pending: {min: 0}", "asserts nothing"},
			{pods + "evicted: {min: 0}", "true of any number"},
			{pods + "because: taints", `did you mean "taint"?`},
			{pods + "because: []", "names no cause"},
			{pods + "because: {taint: [slo]}", `did you mean "slow"?`},
			{pods + "message: ''", "matches any text"},
			{pods + "refused: 'a|'", "matches any text"},
			{pods + "message: '('", "missing closing )"},
			{pods + "notNodes: []", "is empty"},
			{pods + "notNodes: ''", "selector is empty"},
			{pods + "notNodes: 'a in b'", "not a label selector"},
			{pods + "notNodes: slow", "write [slow]"},
			{pods + "notNodes: [slow, slow]", "listed twice"},
			{pods + "notNodes: dsk=ssd", `did you mean "disk"?`},
			{pods + "nodes: disk!=hhd", `did you mean "hdd"?`},
			{pods + "nodes: '!odl'", `no node has the label "odl"`},
			{pods + "notNodes: 'disk in (hdd,nvme)'", "disk=nvme"},
			{pods + "notNodes: 'disk=ssd,old'", "no node matches"},
			{pods + "eligible: [node]", `no node is named "node"`},
			{pods + "perNode: {node-3: 0}", `no node is named "node-3"`},
			{pods + "where: []", "is empty"},
			{pods + "where: [{nodes: old}]", `needs the key "count"`},
			{pods + "spread: {by: disk}", "asserts nothing"},
			{pods + "spread: {by: zone, maxSkew: 1}", `no node has the label "zone"`},
			{pods + "apartFrom: {pods: deploy/db, by: zone}", `no node has the label "zone"`},
			{pods + "rollout: done", "known: complete, stuck"},
			{pods + "cluster: east", "no members"},
			{"pods: {selector: {}}", "selector is empty"},
			{"pods: {}", `needs a selector or a namespace`},
			{admission + "message: a", `needs the key "verdict"`},
			{admission + "verdict: deny", "unknown verdict"},
			{admission + "verdict: admitted, policy: a", "only a denial"},
			{admission + "verdict: invalid, rule: a", "only a denial"},
			{propagation + "clusters: []", "no members"},
			{"captures: pp/a, objects: []", "no members"},
			{"object: pod/p", "asserts nothing"},
			{"object: pod/p, absent: false", "asserts nothing"},
			{"object: pod/p, matches: {}", "asserts nothing"},
			{"object: pod/p, matches: {a: b}, absent: true", "cannot both"},
			{"object: node/slo, absent: true", `did you mean "slow"?`},
			{"report: pod/p, policy: a", `needs the key "result"`},
			{"report: pod/p, result: failed", `did you mean "fail"?`},
			{"report: pod/p, result: fail", "needs Kyverno"},
			{"drain: slow, blocked: true", "does not drain node/slow"},
		},
		fleet: {
			{pods + "cluster: eats", `did you mean "east"?`},
			{pods + "cluster: east, notNodes: [b]", "no node of member east"},
			{"propagation: pod/p", "asserts nothing"},
			{propagation + "notClusters: []", "is empty"},
			{propagation + "notClusters: [wset]", `did you mean "west"?`},
			{propagation + "clusters: [north]", "no member is named"},
			{propagation + "replicas: {}", "names no member"},
			{propagation + "replicas: {north: 0}", "no member is named"},
			{propagation + "spread: {by: region, maxPerDomain: 1}", "no member has a region"},
			{propagation + "spread: {by: evn, maxPerDomain: 1}", `did you mean "env"?`},
			{"captures: pp/a", `needs the key "objects"`},
			{"captures: deploy/a, objects: []", "takes propagationpolicy/NAME"},
		},
	} {
		for _, test := range tests {
			refused(t, text("s", topology, "apply: ["+pod+"]\n  expect: [{"+test[0]+"}]"), "f:7:", test[1])
		}
	}
	refused(t, text("s", single, "expect: [{"+admission+"verdict: admitted}]"), "f:6:", "sends no request")
	refused(t, text("s", single, "{drain: slow, expect: [{drain: node-1, blocked: true}]}"), "f:6:", "does not drain")
}

func TestARefusedLabelChangesNothing(t *testing.T) {
	denied := "{label: {node/slow: disk- new=1}, expect: [{admission: node/slow, verdict: denied}]}"
	refused(t, text("s", single, denied, "label: {node/slow: disk-}", "expect: [{pods: deploy/web, notNodes: new=1}]"), "f:8:", `no node has the label "new"`)
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	_, err := read(text("s", single, "cordon: slo", "expect:\n  - {pods: deploy/web, runing: 1}\n  - pods: deploy/web\n    nodes: [nod-1]"), Options{})
	same(t, `f:6: no node is named "slo"; did you mean "slow"?
f:8: unknown key "runing" in an expectation; did you mean "running"?
f:10: nodes: no node is named "nod-1"; did you mean "node-1"?`, err.Error())
}

func TestValidateChecksScenariosBuiltInGo(t *testing.T) {
	web := Ref{Kind: "deploy", Name: "web"}
	expect := func(e Expectation) Step { return Step{Expect: []Expectation{e}} }
	for want, step := range map[string]Step{
		"no expectation":             {Action: Restart{web}},
		"not a *scenario.Restart":    {Action: &Restart{web}},
		"cannot be negative":         {Action: Scale{[]ScaleTarget{{Ref: web, Replicas: -1}}}},
		"the object is empty":        {Action: Apply{[]Object{{}}}},
		"an expectation is nil":      expect(nil),
		"not a reference":            expect(&ExpectPods{}),
		`no node is named "worker"`:  expect(&ExpectPods{Pods: PodSet{Ref: web}, NotNodes: &NodeSet{Names: []string{"worker"}}}),
		`unknown cause "taints"`:     expect(&ExpectPods{Pods: PodSet{Ref: web}, Because: []Because{{Cause: "taints"}}}),
		"a count cannot be negative": expect(&ExpectPods{Pods: PodSet{Ref: web}, Running: &Count{Min: new(-1)}}),
		`unknown verdict ""`:         expect(&ExpectAdmission{Ref: web}),
	} {
		err := Validate(&Scenario{Name: "s", Topology: topologies.Flat(1), Steps: []Step{step}}, Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	observed := &Scenario{Name: "s", Topology: topologies.Flat(1), Steps: []Step{{Action: Restart{web}}}}
	if err := Validate(observed, Options{AllowNoExpectation: true}); err != nil {
		t.Error(err)
	}
	observed.Topology = topologies.Flat(0)
	if err := Validate(observed, Options{AllowNoExpectation: true}); err == nil {
		t.Error("a count of 0 was accepted")
	}
}
