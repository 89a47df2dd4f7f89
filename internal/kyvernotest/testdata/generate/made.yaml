{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed, namespace: team-a}, spec: {podSelector: {}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: team-a}, data: {region: north}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: roster, namespace: platform}, data: {latest: team-a}}
