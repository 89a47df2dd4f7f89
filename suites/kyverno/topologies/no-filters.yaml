apiVersion: landfall.test/v1
kind: Topology
description: Kyverno with only its own namespace and Events filtered out.
kyverno:
  config:
    resourceFilters: "[*/*,kyverno,*] [Event,*,*]"
nodes:
  - {name: general}
