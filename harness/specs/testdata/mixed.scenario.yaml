apiVersion: landfall.test/v1
kind: Scenario
name: holds
labels: {example.com/team: shop, quick: ""}
topology: {nodes: [{name: a}]}
steps:
  - apply: ../../testdata/fixtures/web.yaml
    expect: [{pods: deployment/web, running: 2}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: fails
labels: {example.com/team: shop}
topology: {nodes: [{name: a}]}
steps:
  - apply: ../../testdata/fixtures/web.yaml
    expect: [{pods: deployment/web, running: 3}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: has-no-verdict
labels: {example.com/team: shop}
topology: {nodes: [{name: a}]}
steps:
  - scale: {deployment/web: 1}
    expect: [{pods: deployment/web}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: is-filtered-out
labels: {example.com/team: bank}
topology: {nodes: [{name: a}]}
steps:
  - expect: [{pods: deployment/web}]
