{apiVersion: v1, kind: Pod, metadata: {name: owned, namespace: shop, labels: {team: a}}, spec: {containers: [{name: app, image: "app:1"}], serviceAccountName: shop, priorityClassName: high, priority: 7, runtimeClassName: sandboxed}}
---
{apiVersion: v1, kind: Pod, metadata: {name: stray}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: trial, labels: {trial: "true"}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: toy, namespace: sandbox}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: legacy}, spec: {containers: [{name: app, image: "app:1"}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: example.test/v1, kind: Widget, metadata: {name: small}, spec: {size: 1, colour: blue}}
---
{apiVersion: example.test/v1, kind: Widget, metadata: {name: large}, spec: {size: 9, colour: blue, owner: a}}
---
{apiVersion: example.test/v1, kind: Widget, metadata: {name: plain}, spec: {size: 1}}
