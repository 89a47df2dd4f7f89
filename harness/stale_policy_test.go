package harness_test

import (
	"testing"

	"github.com/onsi/gomega"

	"github.com/landfall/landfall/harness"
	"github.com/landfall/landfall/harness/result"
	"github.com/landfall/landfall/harness/scenario"
)

// No request follows the policy, so nothing proves it. The wait lets the API server compile it.
const unprovedPolicy = `
apiVersion: landfall.test/v1
kind: Scenario
name: unproved
topology: {nodes: [{name: node}]}
steps:
  - apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: never}
        spec:
          matchConstraints:
            resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
          validations: [{expression: "false"}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: never}
        spec: {policyName: never, validationActions: [Deny]}
    expect: [{admission: configmap/settings, verdict: admitted}]
  - wait: 1200ms
`

func TestAPolicyAppliedLastDoesNotOutliveTheReset(t *testing.T) {
	g := gomega.NewWithT(t)
	scenarios, err := scenario.Parse("unproved.yaml", []byte(unprovedPolicy), scenario.Options{})
	g.Expect(err).To(gomega.Succeed())
	runner, err := harness.NewRunner(harness.Options{})
	g.Expect(err).To(gomega.Succeed())
	defer func() { g.Expect(runner.Close()).To(gomega.Succeed()) }()
	run, err := runner.Run(t.Context(), scenarios, harness.RunOptions{Repeat: 2, Parallel: 1})
	g.Expect(err).To(gomega.Succeed())
	g.Expect(run.Counts()).To(gomega.Equal(result.Counts{Passed: 2}))
}
