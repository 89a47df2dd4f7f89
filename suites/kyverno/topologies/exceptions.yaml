apiVersion: landfall.test/v1
kind: Topology
description: Kyverno with PolicyExceptions turned on, in every namespace.
kyverno:
  flags: {enablePolicyException: true, exceptionNamespace: "*"}
nodes:
  - {name: general}
