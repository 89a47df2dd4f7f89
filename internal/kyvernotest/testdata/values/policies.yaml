apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: teams}
spec:
  background: false
  rules:
    - name: production
      match: {any: [{resources: {kinds: [Pod], namespaceSelector: {matchLabels: {stage: production}}}}]}
      validate: {pattern: {metadata: {labels: {team: "?*"}}}}
    - name: known
      match: {any: [{resources: {kinds: [Pod]}}]}
      context: [{name: roster, configMap: {name: roster, namespace: platform}}]
      validate: {pattern: {metadata: {labels: {team: "{{ roster.data.lead }}"}}}}
    - name: given
      match: {any: [{resources: {kinds: [Pod]}}]}
      context: [{name: banned, configMap: {name: banned, namespace: platform}}]
      validate: {pattern: {metadata: {name: "!{{ banned.data.name }}"}}}
    - name: user
      match: {all: [{resources: {kinds: [Pod]}, subjects: [{kind: Group, name: interns}]}, {resources: {kinds: [Pod]}, clusterRoles: [viewer]}, {resources: {kinds: [Pod]}, roles: ["shop:editor"]}]}
      validate: {pattern: {metadata: {labels: {team: "{{ request.userInfo.username }}"}}}}
    - name: counted
      match: {any: [{resources: {kinds: [Pod]}}]}
      context: [{name: crowd, apiCall: {urlPath: /api/v1/pods, jmesPath: "items | length(@)"}}]
      validate: {deny: {conditions: {all: [{key: "{{ crowd }}", operator: GreaterThan, value: 10}]}}}
