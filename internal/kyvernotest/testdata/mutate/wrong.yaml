{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {team: b}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: hush-token, stamp: hush-other}}
