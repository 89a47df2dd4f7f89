apiVersion: v1
kind: Pod
metadata: {name: built}
spec:
  tolerations:
    - {key: spot, operator: Exists} # => drop the toleration of spot
