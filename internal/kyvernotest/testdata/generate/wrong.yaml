{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: team-a}, data: {region: south}}
