apiVersion: landfall.test/v1
kind: Scenario
name: everything-can-be-assumed
topology:
  nodes: [{name: worker, zones: [a, b]}]
  assume: [namespaces, references, kinds, storageClass, readinessGates]
assume: [webhooks]
steps:
  - namespace: shop
    apply:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingWebhookConfiguration
        metadata: {name: everything}
        webhooks:
          - name: all.example.com
            admissionReviewVersions: [v1]
            sideEffects: None
            clientConfig: {service: {name: nobody, namespace: shop}}
            rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"]}]
      - apiVersion: apiregistration.k8s.io/v1
        kind: APIService
        metadata: {name: v1.metrics.example.com}
        spec: {group: metrics.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {name: nobody, namespace: shop}}
      - {apiVersion: example.com/v1, kind: Gadget, metadata: {name: early}}
      - apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: gadgets.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Gadget, plural: gadgets}
          conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: nobody, namespace: shop}}}}
          versions:
            - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
            - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
      - {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: door}, spec: {any: thing}}
      - {apiVersion: gateway.networking.k8s.io/v1beta1, kind: Gateway, metadata: {name: gate}}
      - {apiVersion: example.com/v1, kind: Database, metadata: {name: big}, spec: {instances: 3}}
      - ../fixtures/needy.yaml
    expect:
      - {pods: statefulset/needy, running: 2, rollout: complete}
      - {object: gateways/door, matches: {spec: {any: thing}}}
      - {object: secret/extra, absent: true} # want: object: it never existed
  - namespace: shop
    patch: {statefulset/needy: {spec: {template: {spec: {serviceAccountName: other}}}}}
    expect: [{pods: statefulset/needy, running: 2, rollout: complete, evicted: 2}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: errors-name-the-assumption
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}} # want: verdict: invalid, as are 2 more.*assume: \[namespaces\]
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: shop}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: shop}}
      - {apiVersion: example.com/v1, kind: Scraper, metadata: {name: a}} # want: verdict: invalid .*assume: \[kinds\]
      - ../fixtures/needy.yaml
      - apiVersion: v1
        kind: Pod
        metadata: {name: secretive}
        spec: {containers: [{name: main, image: "pause:3", envFrom: [{secretRef: {name: login}}]}]}
      - apiVersion: v1
        kind: Pod
        metadata: {name: stateful}
        spec:
          containers: [{name: main, image: "pause:3"}]
          volumes:
            - {name: data, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: gated}
        spec:
          selector: {matchLabels: {app: gated}}
          template:
            metadata: {labels: {app: gated}}
            spec: {readinessGates: [{conditionType: example.com/registered}], containers: [{name: main, image: "pause:3"}]}
    expect:
      - {pods: statefulset/needy, running: 0} # want: refused: .*assume: \[references\]
      - {pods: pod/secretive, running: 0} # want: pods: the kubelet cannot start.*assume: \[references\]
      - {pods: pod/stateful, running: 0} # want: pending: .*assume: \[storageClass\]
      - {pods: deployment/gated, rollout: complete} # want: rollout: stuck .*assume: \[readinessGates\]
---
apiVersion: landfall.test/v1
kind: Scenario
name: nothing-is-assumed-of-what-the-inputs-define
topology: {nodes: [{name: a}], assume: [namespaces, references, kinds, storageClass, readinessGates]}
steps:
  - apply:
      - ../fixtures/needy.yaml
      - {apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: removed}} # want: verdict: invalid \(the cluster serves no kind [^;]*$
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: later}} # want: verdict: invalid \(namespaces "later" not found\)
    expect:
      - {pods: statefulset/needy, running: 0, refused: robot}
  - apply:
      - {apiVersion: v1, kind: Namespace, metadata: {name: later}}
      - {apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}
    expect:
      - {pods: statefulset/needy, running: 2}
---
apiVersion: landfall.test/v1
kind: Scenario
name: an-autoscaler-keeps-its-target-in-range
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: autoscaling/v1
        kind: HorizontalPodAutoscaler
        metadata: {name: api}
        spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}, minReplicas: 3, maxReplicas: 5}
      - &api
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api}
        spec:
          selector: {matchLabels: {app: api}}
          template: {metadata: {labels: {app: api}}, spec: {containers: [{name: main, image: "pause:3"}]}}
    expect: [{pods: deployment/api, running: 3}]
  - scale: {hpa/api: max}
    expect: [{pods: deployment/api, running: 5}]
  - apply: [*api]
    expect: [{pods: deployment/api, running: 5}]
  - scale: {hpa/api: min}
    expect: [{pods: deployment/api, running: 3}]
  - scale: {deployment/api: 9}
    expect: [{pods: deployment/api, running: 5}]
  - scale: {deployment/api: 0}
    expect: [{pods: deployment/api, running: 0}]
  - scale: {hpa/wbe: max} # want: .*does not exist
---
apiVersion: landfall.test/v1
kind: Scenario
name: all-judges-each-workload-by-itself
topology: {nodes: [{name: a}], assume: [namespaces]}
steps:
  - apply:
      - &small {apiVersion: v1, kind: Pod, metadata: {name: small}, spec: {containers: [{name: main, image: "pause:3"}]}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: off-duty}
        spec:
          replicas: 0
          selector: {matchLabels: {app: "off"}}
          template: {metadata: {labels: {app: "off"}}, spec: {containers: [{name: main, image: "pause:3"}]}}
    expect:
      - {pods: all, nodes: [a], rollout: complete}
      - {pods: all, running: 1} # want: running: deployment/off-duty: 0
      - {pods: {namespace: shop}} # want: pods: there is none
  - namespace: shop
    apply:
      - *small
      - {apiVersion: v1, kind: Pod, metadata: {name: huge}, spec: {containers: [{name: main, image: "pause:3", resources: {requests: {cpu: 9}}}]}}
    expect:
      - {pods: {namespace: default}}
      - {pods: all} # want: running: shop/pod/huge: 0 # want: pending: shop/pod/huge: 1
---
apiVersion: landfall.test/v1
kind: Scenario
name: patch-reaches-subresources
topology: {nodes: [{name: a}]}
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: main, image: "pause:3", resources: {requests: {cpu: 1}}}]}}
  - patch: {pod/p: &debug {spec: {ephemeralContainers: [{name: debug, image: "pause:3"}]}}}
    expect: [{admission: pod/p, verdict: invalid}]
  - patch: {pod/p: *debug}
    subresource: ephemeralcontainers
    expect: [{object: pod/p, matches: {spec: {ephemeralContainers: [{name: debug}]}}}]
  - patch: {pod/p: {spec: {containers: [{name: main, resources: {requests: {cpu: 2}}}]}}}
    subresource: resize
    expect: [{object: pod/p, matches: {spec: {containers: [{resources: {requests: {cpu: 2}}}]}}}]
  - patch: {pod/p: {status: {message: noted}}}
    subresource: status
    expect: [{object: pod/p, matches: {status: {message: noted}}}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-custom-resource-is-matched-by-its-schema
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: dials.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Dial, plural: dials}
          versions:
            - name: v1
              served: true
              storage: true
              schema:
                openAPIV3Schema:
                  type: object
                  properties:
                    spec:
                      type: object
                      properties:
                        limits: {type: object, properties: {top: {type: integer}}}
                        free: {type: object, x-kubernetes-preserve-unknown-fields: true}
                        names: {type: object, additionalProperties: {type: string}}
                        marks: {type: array, items: {type: object, properties: {at: {type: integer}}}}
      - {apiVersion: example.com/v1, kind: Dial, metadata: {name: d}, spec: {free: {a: 1}, names: {a: b}, marks: [{at: 1}]}}
    expect:
      - {object: dial/d, matches: {metadata: {labels: {a: null}}, spec: {limits: {top: null}, free: {b: null}, names: {b: null}}}}
      - {object: dial/d, matches: {spec: {limits: {tpo: null}}}} # want: matches: spec.limits.tpo: .*no such field
      - {object: dial/d, matches: {spec: {marks: [{ta: null}]}}} # want: matches: spec.marks\[0\].ta: .*no such field
      - {object: dial/d, matches: {metadata: {lables: null}}} # want: matches: metadata.lables: .*no such field
