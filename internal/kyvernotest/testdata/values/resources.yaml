{apiVersion: v1, kind: Pod, metadata: {name: owned, namespace: shop, labels: {team: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: stray, namespace: shop}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: toy}, spec: {containers: [{name: app, image: "app:1"}]}}
