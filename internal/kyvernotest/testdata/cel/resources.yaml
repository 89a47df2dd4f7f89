{apiVersion: v1, kind: Pod, metadata: {name: owned, labels: {team: a}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: other, labels: {team: b}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: stray}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: trial}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: example.test/v1, kind: Mesh, metadata: {name: safe}, spec: {mutual: true}}
---
{apiVersion: example.test/v1, kind: Mesh, metadata: {name: open}, spec: {mutual: false}}
