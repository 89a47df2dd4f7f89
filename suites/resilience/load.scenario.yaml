apiVersion: landfall.test/v1
kind: Scenario
name: surge-loses-no-replica
description: Each new Pod is ready before an old one stops.
labels: {area: resilience, topic: rollout}
topology: {nodes: [{name: only}]}
steps:
  - apply: ../../fixtures/workloads/web.yaml
  - restart: deployment/web
    expect:
      - {pods: deployment/web, rollout: complete, available: 3}
---
apiVersion: landfall.test/v1
kind: Scenario
name: recreate-stops-every-replica
description: Every old Pod stops before a new one is made.
labels: {area: resilience, topic: rollout}
topology: {nodes: [{name: only}]}
steps:
  - apply: ../../fixtures/workloads/web.yaml
  - patch: {deployment/web: {spec: {strategy: {type: Recreate, rollingUpdate: null}}}}
  - restart: deployment/web
    expect:
      - {pods: deployment/web, rollout: complete, available: 0}
---
apiVersion: landfall.test/v1
kind: Scenario
name: peak-fits
description: The cluster has room for the autoscaler's maximum.
labels: {area: resilience, topic: peak}
topology: {nodes: [{name: only}]}
steps:
  - apply: [../../fixtures/workloads/web.yaml, ../../fixtures/workloads/autoscaler.yaml]
  - scale: {hpa/web: max}
    expect:
      - {pods: deployment/web, running: 6}
---
apiVersion: landfall.test/v1
kind: Scenario
name: peak-outgrows-the-zones
description: One replica a zone allows three, whatever the autoscaler asks for.
labels: {area: resilience, topic: peak}
topology: topologies/three-zones.yaml
steps:
  - apply: [../../fixtures/pod-affinity/one-per-zone.yaml, ../../fixtures/workloads/autoscaler.yaml]
  - scale: {hpa/web: max}
    expect:
      - {pods: deployment/web, running: 3, pending: 3, because: podAntiAffinity}
