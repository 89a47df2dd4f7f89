package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// write stores a file below the scratch folder, and returns its folder.
func (b *bench) write(name, format string, args ...any) string {
	path := filepath.Join(b.folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o644); err != nil {
		log.Fatal(err)
	}
	return filepath.Dir(path)
}

const (
	scenarioHead = "apiVersion: landfall.test/v1\nkind: Scenario\nname: %s\n"
	chainsawHead = "apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\nmetadata: {name: %s}\nspec:\n  steps:\n  - try:\n"
	apart        = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{labelSelector: {matchLabels: {app: %s}}, topologyKey: kubernetes.io/hostname}]}}"
)

func deployment(name string, replicas int, rule string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]
      %[3]s
`, name, replicas, rule)
}

func readyAssertion(name string, ready int) string {
	return fmt.Sprintf("    - assert: {resource: {apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, status: {readyReplicas: %d}}}\n", name, ready)
}

// placement writes tests for both tools. Each has five nodes and six replicas that keep apart, and
// expects that many to run and one to be unschedulable.
func (b *bench) placement(tests, running int) string {
	suite := fmt.Sprintf("placement-%d-%d", tests, running)
	for i := range tests {
		name := fmt.Sprintf("web-%d", i)
		at := filepath.Join(suite, name) + "/"
		b.write(at+"web.yaml", "%s", deployment(name, 6, fmt.Sprintf(apart, name)))
		b.write(at+"web.scenario.yaml", scenarioHead+`topology: {nodes: [{name: node-%d, count: 5}]}
steps:
  - apply: [web.yaml]
    expect: [{pods: deployment/%[1]s, running: %[3]d, pending: 1, because: [podAntiAffinity]}]
`, name, i, running)
		var nodes strings.Builder
		for n := range 5 {
			fmt.Fprintf(&nodes, "---\napiVersion: v1\nkind: Node\nmetadata: {name: node-%d-%d, labels: {kubernetes.io/hostname: node-%[1]d-%[2]d}}\n", i, n)
		}
		b.write(at+"nodes.yaml", "%s", nodes.String())
		b.write(at+"chainsaw-test.yaml", chainsawHead+`    - create: {file: nodes.yaml}
    - create: {file: web.yaml}
%s    - assert: {resource: {apiVersion: v1, kind: Pod, metadata: {labels: {app: %[1]s}}, status: {conditions: [{reason: Unschedulable}]}}}
`, name, readyAssertion(name, running))
	}
	return filepath.Join(b.folder, suite)
}

// large writes one test for both tools, with ten Pods a node in Deployments of 500.
func (b *bench) large(nodes int) string {
	const replicas = 500
	var workloads, expected, asserted strings.Builder
	for i := range nodes * 10 / replicas {
		name := fmt.Sprintf("app-%d", i)
		workloads.WriteString(deployment(name, replicas, ""))
		fmt.Fprintf(&expected, "      - {pods: deployment/%s, running: %d}\n", name, replicas)
		asserted.WriteString(readyAssertion(name, replicas))
	}
	at := fmt.Sprintf("large-%d/", nodes)
	b.write(at+"apps.yaml", "%s", workloads.String())
	b.write(at+"nodes.yaml", "apiVersion: landfall.test/v1\nkind: Topology\nnodes: [{name: node, count: %d}]\n", nodes)
	b.write(at+"chainsaw-test.yaml", chainsawHead+"    - create: {file: apps.yaml}\n%s", "large", asserted.String())
	return b.write(at+"large.scenario.yaml", scenarioHead+"topology: nodes.yaml\nsteps:\n  - apply: [apps.yaml]\n    expect:\n%s", "large", expected.String())
}

// services writes a scenario with workloads of many sizes on nodes in two zones. Some keep apart, and some have a budget.
func (b *bench) services(workloads, nodes int) string {
	var manifests strings.Builder
	for i := range workloads {
		name, rule := fmt.Sprintf("app-%d", i), ""
		if i%3 == 1 {
			rule = fmt.Sprintf(apart, name)
		}
		manifests.WriteString(deployment(name, 1+i%(nodes/11+3), rule))
		if i%5 == 0 {
			fmt.Fprintf(&manifests, "---\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: %s}\n"+
				"spec: {minAvailable: 1, selector: {matchLabels: {app: %[1]s}}}\n", name)
		}
	}
	at := fmt.Sprintf("services-%d/", nodes)
	b.write(at+"apps.yaml", "%s", manifests.String())
	return b.write(at+"services.scenario.yaml", scenarioHead+`topology: {nodes: [{name: node, count: %d, zones: [a, b]}]}
steps: [{apply: [apps.yaml], expect: [{pods: all}]}]
`, "services", nodes/2)
}

// fleet writes scenarios that split six replicas between two of the members.
func (b *bench) fleet(tests, members int) (folder string) {
	var topology strings.Builder
	for i := range members {
		fmt.Fprintf(&topology, "    - {name: member-%d, nodes: [{name: node, count: 2}]}\n", i)
	}
	for i := range tests {
		name := fmt.Sprintf("web-%d", i)
		at := fmt.Sprintf("fleet-%d-%d/%s", tests, members, name)
		b.write(at+".yaml", `apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: %s}
spec:
  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: %[1]s}]
  placement:
    clusterAffinity: {clusterNames: [member-0, member-1]}
    replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted}
%s`, name, deployment(name, 6, ""))
		folder = b.write(at+".scenario.yaml", scenarioHead+`topology:
  members:
%ssteps:
  - apply: [%[1]s.yaml]
    expect:
      - {propagation: deployment/%[1]s, replicas: {member-0: 3, member-1: 3}}
      - {pods: deployment/%[1]s, running: 6}
`, name, topology.String())
	}
	return folder
}

// admission writes scenarios in which a new Kyverno policy denies one Pod and admits another.
func (b *bench) admission(tests int) (folder string) {
	for i := range tests {
		folder = b.write(fmt.Sprintf("admission-%d/%d.scenario.yaml", tests, i), scenarioHead+`topology: {kyverno: {}, nodes: [{name: node, count: 2}]}
steps:
  - apply:
      - apiVersion: kyverno.io/v1
        kind: ClusterPolicy
        metadata: {name: %[1]s}
        spec:
          rules:
            - name: label
              match: {any: [{resources: {kinds: [Pod]}}]}
              validate: {failureAction: Enforce, message: a label is missing, pattern: {metadata: {labels: {%[1]s: "?*"}}}}
      - {apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: labelled, labels: {%[1]s: x}}, spec: {containers: [{name: main, image: "registry.k8s.io/pause:3.10"}]}}
    expect:
      - {admission: pod/bare, verdict: denied, policy: %[1]s}
      - {admission: pod/labelled, verdict: admitted}
`, fmt.Sprintf("team-%d", i))
	}
	return folder
}
