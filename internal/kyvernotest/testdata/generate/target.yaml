{apiVersion: v1, kind: ConfigMap, metadata: {name: roster, namespace: platform}}
