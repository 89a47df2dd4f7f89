web:
  replicas: 3
  minAvailable: 2
search:
  memory: 4Gi
