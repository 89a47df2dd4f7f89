apiVersion: landfall.test/v1
kind: Topology
description: Two members with an SSD and an HDD node each. Only east runs Kyverno.
members:
  - name: east
    kyverno: {}
    nodes:
      - {name: east-ssd, labels: {disk: ssd}}
      - {name: east-hdd, labels: {disk: hdd}}
  - name: west
    nodes:
      - {name: west-ssd, labels: {disk: ssd}}
      - {name: west-hdd, labels: {disk: hdd}}
