apiVersion: landfall.test/v1
kind: Scenario
name: everywhere
topology: equal.yaml
steps:
  - apply: [../../../fixtures/karmada/to-everywhere.yaml, ../../../fixtures/karmada/web.yaml]
    expect:
      - {propagation: deployment/web, spread: {by: cluster, domains: 3}}
      - {pods: deployment/web, cluster: east, running: 2}
