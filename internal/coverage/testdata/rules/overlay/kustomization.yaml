resources: [../base]
namePrefix: prod-
patches: [{path: patch.yaml}]
