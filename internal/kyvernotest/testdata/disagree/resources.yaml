{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: system, namespace: kube-system}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: restless}, spec: {containers: [{name: app, image: "app:1"}], restartPolicy: Sometimes}}
---
{apiVersion: v1, kind: Pod, metadata: {name: guarded, namespace: locked}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: old}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
