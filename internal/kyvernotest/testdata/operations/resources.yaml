{apiVersion: v1, kind: ConfigMap, metadata: {name: open}, data: {state: open}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: closed}, data: {state: closed}}
