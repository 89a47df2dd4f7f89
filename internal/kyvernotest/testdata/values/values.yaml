apiVersion: cli.kyverno.io/v1alpha1
kind: Values
namespaceSelector: [{name: shop, labels: {stage: production}}]
globalValues: {unused: 1}
policies:
  - name: teams
    rules:
      - {name: known, values: {roster.data.lead: a}}
      - {name: counted, values: {crowd: 40}}
