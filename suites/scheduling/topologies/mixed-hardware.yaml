apiVersion: landfall.test/v1
kind: Topology
description: Old and new machines with either kind of disk, and one with none.
nodes:
  - {name: ssd-new, labels: {disk: ssd, generation: "12"}}
  - {name: ssd-old, labels: {disk: ssd, generation: "9"}}
  - {name: hdd-new, labels: {disk: hdd, generation: "11"}}
  - {name: hdd-old, labels: {disk: hdd, generation: "8"}}
  - {name: diskless, labels: {generation: "10"}}
