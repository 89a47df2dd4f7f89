resources: [pod.yaml]
