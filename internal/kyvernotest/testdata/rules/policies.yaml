apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: audited}
spec:
  rules:
    - name: team
      match: {any: [{resources: {kinds: [Pod]}}]}
      exclude: {any: [{resources: {namespaces: [sandbox]}}]}
      preconditions: {all: [{key: "{{ request.object.metadata.labels.trial || '' }}", operator: NotEquals, value: "true"}]}
      validate: {failureAction: Audit, message: name a team, pattern: {metadata: {labels: {team: "?*"}}}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: mixed, labels: {reports.kyverno.io/disabled: ""}}
spec:
  rules:
    - name: size
      match: {any: [{resources: {kinds: [example.test/v1/Widget]}}]}
      validate: {failureAction: Enforce, pattern: {spec: {size: "<5"}}}
    - name: colour
      match: {any: [{resources: {kinds: [example.test/v1/Widget]}}]}
      validate:
        failureAction: Enforce
        deny: {conditions: {all: [{key: "{{ request.object.spec.colour }}", operator: Equals, value: red}]}}
    - name: owner
      match: {any: [{resources: {kinds: [example.test/v1/Widget]}}]}
      validate: {failureAction: Audit, pattern: {spec: {owner: "?*"}}}
---
apiVersion: kyverno.io/v1
kind: Policy
metadata: {name: advice, namespace: shop, annotations: {policies.kyverno.io/scored: "false"}}
spec:
  rules:
    - name: tier
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {failureAction: Audit, pattern: {metadata: {labels: {tier: "?*"}}}}
