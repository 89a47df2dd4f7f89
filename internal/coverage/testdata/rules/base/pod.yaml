apiVersion: v1
kind: Pod
metadata: {name: built}
spec:
  nodeSelector:
    disk: ssd # => drop the nodeSelector disk=ssd
