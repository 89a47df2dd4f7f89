package main

import (
	"strings"
	"testing"
)

func TestKyvernoTestFiles(t *testing.T) {
	d := newDesk(t)
	d.write("policy.yaml", `apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: teams}
spec:
  rules:
    - name: named
      match: {any: [{resources: {kinds: [ConfigMap]}}]}
      validate: {message: name a team, pattern: {data: {team: "?*"}}}
`)
	d.write("resource.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: stray}}\n")
	const test = `policies: [policy.yaml]
resources: [resource.yaml]
results:
  - {policy: teams, rule: named, resources: [stray], result: fail}
`
	d.write("kyverno-test.yaml", test)
	d.write("kyverno-test.yml", strings.Replace(test, "fail", "pass", 1))
	says := func(code int, args string, wants ...string) {
		t.Helper()
		output := d.run(code, args)
		for _, want := range wants {
			if !strings.Contains(output, want) {
				t.Errorf("landfall %s does not say %q:\n%s", args, want, output)
			}
		}
	}
	says(1, "test -l format=kyverno-test", "PASS  kyverno-test.yaml", "kyverno-test.yml:4: teams/named: configmap/stray", "name a team", "1 passed, 1 failed")
	says(0, "lint", "no problems")
	d.edit("kyverno-test.yaml", "fail", "fial")
	says(2, "lint", "kyverno-test.yaml:4: result must be")
}
