apiVersion: landfall.test/v1
kind: Scenario
name: every-field-of-admission-can-fail
topology: topology.yaml
steps:
  - apply:
      - ../../../fixtures/kyverno/policies/require-team.yaml
      - ../../../fixtures/kyverno/objects/bare-pod.yaml
      - ../../../fixtures/kyverno/objects/team-pod.yaml
    expect:
      - {admission: pod/bare, verdict: admitted} # want: verdict: denied
      - {admission: pod/owned, verdict: denied} # want: verdict: admitted
      - {admission: pod/bare, verdict: invalid} # want: verdict: denied
      - {admission: pod/bare, verdict: denied, policy: other} # want: policy: denied by: require-team
      - {admission: pod/bare, verdict: denied, policy: require-team, rule: other} # want: rule: denied by: require-team .rule team
      - {admission: pod/bare, verdict: denied, message: an owner} # want: message: .*a team label
      - {admission: pod/owned, verdict: admitted, warning: deprecated} # want: warning: no warning
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-rejected-policy-fails-at-its-own-line
topology: topology.yaml
steps:
  - apply:
      - apiVersion: policies.kyverno.io/v1 # want: verdict: denied.*undeclared reference to 'objcet'
        kind: ValidatingPolicy
        metadata: {name: misspelt}
        spec:
          matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
          validations: [{expression: has(objcet.spec)}]
      - ../../../fixtures/kyverno/objects/bare-pod.yaml
    expect: [{pods: pod/bare}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: refused-can-fail
topology: topology.yaml
steps:
  - apply: ../../../fixtures/kyverno/objects/web.yaml
    expect:
      - {pods: deployment/web, refused: team label} # want: refused: no Pod is refused
  - apply: ../../../fixtures/kyverno/policies/team-on-web-pods.yaml
  - scale: {deployment/web: 3}
    expect:
      - {pods: deployment/web, running: 2} # want: refused: its Pods are refused
      - {pods: deployment/web, running: 2, refused: quota} # want: refused: .*team label
---
apiVersion: landfall.test/v1
kind: Scenario
name: every-field-of-report-can-fail
topology: topology.yaml
steps:
  - apply:
      - ../../../fixtures/kyverno/policies/audit-team.yaml
      - ../../../fixtures/kyverno/objects/bare-pod.yaml
      - ../../../fixtures/kyverno/objects/settings.yaml
    expect:
      - {report: pod/bare, policy: audit-team, rule: team, result: pass} # want: result: fail
      - {report: pod/bare, policy: other, result: fail} # want: report: no such entry
      - {report: pod/bare, policy: audit-team, rule: other, result: fail} # want: report: no such entry
      - {report: configmap/settings, policy: audit-team, result: fail} # want: report: no such entry
  - delete: clusterpolicy/audit-team
    expect:
      - {report: pod/bare, policy: audit-team, result: fail} # want: report: no such entry
---
apiVersion: landfall.test/v1
kind: Scenario
name: reports-are-of-what-exists
topology: topology.yaml
steps:
  - apply:
      - ../../../fixtures/kyverno/policies/audit-team.yaml
      - ../../../fixtures/kyverno/objects/bare-pod.yaml
  - delete: pod/bare
    expect:
      - {report: pod/bare, policy: audit-team, result: fail} # want: report: no such entry
---
apiVersion: landfall.test/v1
kind: Scenario
name: admission-reports-need-no-scan
topology: topology.yaml
steps:
  - apply: ../../../fixtures/kyverno/objects/empty-team-pod.yaml
  - apply: ../../../fixtures/kyverno/policies/audit-team.yaml
  - patch: {clusterpolicy/audit-team: {spec: {background: false}}}
  - apply:
      - ../../../fixtures/kyverno/policies/default-team.yaml
      - ../../../fixtures/kyverno/objects/team-pod.yaml
    expect:
      - {report: pod/owned, policy: audit-team, result: pass}
      - {report: pod/blank, policy: audit-team, result: fail} # want: report: no such entry
  - label: {pod/owned: team=}
    expect:
      - {report: pod/owned, policy: audit-team, result: fail}
---
apiVersion: landfall.test/v1
kind: Scenario
name: errors-in-mutations-name-their-policy
topology: topology.yaml
steps:
  - apply:
      - apiVersion: policies.kyverno.io/v1
        kind: MutatingPolicy
        metadata: {name: cel-broken}
        spec:
          matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}
          mutations: [{patchType: JSONPatch, jsonPatch: {expression: '[JSONPatch{op: "add", path: "/data/a", value: object.data.missing}]'}}]
      - apiVersion: kyverno.io/v1
        kind: ClusterPolicy
        metadata: {name: broken}
        spec:
          rules:
            - name: copy
              match: {any: [{resources: {kinds: [Pod]}}]}
              mutate: {patchStrategicMerge: {metadata: {labels: {a: "{{ request.object.metadata.labels.missing }}"}}}}
      - ../../../fixtures/kyverno/objects/settings.yaml
      - ../../../fixtures/kyverno/objects/bare-pod.yaml
    expect:
      - {admission: configmap/settings, verdict: denied, policy: cel-broken, message: missing}
      - {admission: pod/bare, verdict: denied, policy: broken, rule: copy}
---
apiVersion: landfall.test/v1
kind: Scenario
name: barriers-work-under-policies-that-deny-everything
topology: topology.yaml
steps:
  - apply:
      - ../../../fixtures/kyverno/objects/namespaces.yaml
      - ../../../fixtures/kyverno/objects/teams.yaml
  - apply:
      - apiVersion: kyverno.io/v1
        kind: ClusterPolicy
        metadata: {name: nothing}
        spec:
          background: false
          rules:
            - name: nothing
              match: {any: [{resources: {kinds: ["*"]}}]}
              exclude: {any: [{resources: {namespaces: [sandbox]}}, {resources: {kinds: [ClusterPolicy, ValidatingAdmissionPolicy*]}}]}
              validate: {failureAction: Enforce, deny: {}}
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: never}
        spec:
          matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: ["*"], operations: [CREATE], resources: ["*"]}]}
          validations: [{expression: "request.namespace == 'sandbox' || request.namespace == 'shop'"}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: never}
        spec: {policyName: never, validationActions: [Deny]}
      - ../../../fixtures/kyverno/policies/require-team.yaml
      - ../../../fixtures/kyverno/objects/pod-in-each-namespace.yaml
      - ../../../fixtures/kyverno/objects/settings.yaml
    expect:
      - {admission: shop/pod/bare, verdict: denied, policy: nothing}
      - {admission: sandbox/pod/bare, verdict: denied, policy: require-team}
      - {admission: configmap/settings, verdict: denied, policy: never, rule: never}
---
apiVersion: landfall.test/v1
kind: Scenario
name: policies-see-none-of-the-canaries
topology: topology.yaml
steps:
  - apply:
      - apiVersion: kyverno.io/v1
        kind: ClusterPolicy
        metadata: {name: list}
        spec:
          rules:
            - name: namespaces
              match: {any: [{resources: {kinds: [ConfigMap]}}]}
              context: [{name: all, apiCall: {urlPath: /api/v1/namespaces, jmesPath: "join(' ', items[].metadata.name)"}}]
              mutate: {patchStrategicMerge: {data: {namespaces: "{{ all }}"}}}
      - ../../../fixtures/kyverno/objects/settings.yaml
    expect:
      - {object: configmap/settings, matches: {data: {namespaces: default kube-node-lease kube-public kube-system kyverno}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-policy-may-come-before-its-kind
topology: topology.yaml
steps:
  - apply:
      - apiVersion: kyverno.io/v1
        kind: ClusterPolicy
        metadata: {name: early}
        spec:
          rules:
            - name: size
              match: {any: [{resources: {kinds: [Widget]}}]}
              validate: {failureAction: Enforce, pattern: {spec: {size: "<5"}}}
      - ../../../fixtures/kyverno/objects/bare-pod.yaml
    expect: [{pods: pod/bare}]
  - apply:
      - apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: widgets.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {plural: widgets, kind: Widget}
          versions:
            - name: v1
              served: true
              storage: true
              schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}, color: {type: string}}}}}}
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: large}, spec: {size: 9}}
      - apiVersion: policies.kyverno.io/v1
        kind: MutatingPolicy
        metadata: {name: paint}
        spec:
          matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]}
          mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: 'Object{spec: Object.spec{color: "red"}}'}}]
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: small}, spec: {size: 1}}
    expect:
      - {admission: widget/large, verdict: denied, policy: early}
      - {object: widget/small, matches: {spec: {color: red}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-policy-that-becomes-native-is-in-force-at-once
topology: topology.yaml
steps:
  - apply:
      - apiVersion: policies.kyverno.io/v1
        kind: ValidatingPolicy
        metadata: {name: native}
        spec:
          autogen: {podControllers: {controllers: []}, validatingAdmissionPolicy: {enabled: true}}
          validationActions: [Deny]
          matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}
          validations: [{expression: "false"}]
      - ../../../fixtures/kyverno/objects/settings.yaml
    expect: [{admission: configmap/settings, verdict: denied, policy: vpol-native}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: generation-reaches-existing-objects-and-follows-edits
topology: topology.yaml
steps:
  - apply: ../../../fixtures/kyverno/objects/namespaces.yaml
  - apply:
      - ../../../fixtures/kyverno/policies/copy-teams.yaml
    expect:
      - {object: shop/configmap/teams, matches: {data: {names: "billing,search"}}} # want: object: it never existed
  - delete: clusterpolicy/copy-teams
  - apply:
      - ../../../fixtures/kyverno/objects/teams.yaml
      - ../../../fixtures/kyverno/policies/copy-teams.yaml
    expect:
      - {object: shop/configmap/teams, matches: {data: {names: "billing,search"}}}
  - patch: {configmap/teams: {data: {names: shop}}}
    expect:
      - {object: sandbox/configmap/teams, matches: {data: {names: shop}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: kyverno-needs-a-role-for-secrets
topology: topology.yaml
steps:
  - apply:
      - &policy
        apiVersion: kyverno.io/v1
        kind: ClusterPolicy
        metadata: {name: login}
        spec:
          rules:
            - name: login
              match: {any: [{resources: {kinds: [Namespace]}}]}
              generate: {apiVersion: v1, kind: Secret, name: login, namespace: "{{ request.object.metadata.name }}", data: {type: Opaque}}
    expect:
      - {admission: clusterpolicy/login, verdict: denied, message: requires permissions}
  - apply:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: secrets
          labels:
            rbac.kyverno.io/aggregate-to-admission-controller: "true"
            rbac.kyverno.io/aggregate-to-background-controller: "true"
        rules: [{apiGroups: [""], resources: [secrets], verbs: ["*"]}]
      - *policy
      - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
    expect:
      - {object: shop/secret/login, matches: {type: Opaque}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: exceptions-are-off-by-default
topology: topology.yaml
steps:
  - apply:
      - ../../../fixtures/kyverno/policies/require-team.yaml
      - ../../../fixtures/kyverno/policies/except-bare.yaml
      - ../../../fixtures/kyverno/objects/bare-pod.yaml
    expect:
      - {admission: pod/bare, verdict: admitted} # want: verdict: denied
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-policy-may-refuse-the-root-ca
topology: topology.yaml
steps:
  - apply:
      - apiVersion: kyverno.io/v1
        kind: ClusterPolicy
        metadata: {name: no-maps}
        spec:
          rules:
            - {name: maps, match: {any: [{resources: {kinds: [ConfigMap]}}]}, validate: {failureAction: Enforce, message: never, deny: {}}}
      - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
      - {apiVersion: v1, kind: Pod, metadata: {name: p, namespace: shop}, spec: {containers: [{name: c, image: "app:1"}]}}
    expect:
      - {admission: shop/pod/p, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: an-api-call-needs-a-role
topology: topology.yaml
steps:
  - apply:
      - apiVersion: kyverno.io/v1
        kind: ClusterPolicy
        metadata: {name: count}
        spec:
          background: false
          rules:
            - name: count
              match: {any: [{resources: {kinds: [ConfigMap], names: [settings]}}]}
              context: [{name: total, apiCall: {urlPath: /api/v1/namespaces/default/secrets, jmesPath: "items | length(@)"}}]
              validate: {failureAction: Enforce, deny: {conditions: {any: [{key: "{{ total }}", operator: GreaterThan, value: 5}]}}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
    expect:
      - {admission: configmap/settings, verdict: denied, message: "forbidden|permission|unknown"}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-report-needs-a-role
topology: topology.yaml
steps:
  - apply:
      - apiVersion: kyverno.io/v1
        kind: ClusterPolicy
        metadata: {name: owned}
        spec:
          rules:
            - name: owner
              match: {any: [{resources: {kinds: [Secret, ConfigMap]}}]}
              validate: {failureAction: Audit, pattern: {metadata: {labels: {owner: "?*"}}}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
      - {apiVersion: v1, kind: Secret, metadata: {name: login}}
    expect:
      - {report: configmap/settings, policy: owned, result: fail}
      - {report: secret/login, policy: owned, result: fail} # want: report: no such entry
  - apply:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: secrets, labels: {rbac.kyverno.io/aggregate-to-reports-controller: "true"}}
        rules: [{apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}]
    expect:
      - {report: secret/login, policy: owned, result: fail}
---
apiVersion: landfall.test/v1 # want: errored: no verdict on clustercleanuppolicy/c
kind: Scenario
name: a-cleanup-policy-has-no-verdict
topology: topology.yaml
steps:
  - apply:
      - {apiVersion: kyverno.io/v2, kind: ClusterCleanupPolicy, metadata: {name: c}, spec: {schedule: "* * * * *", match: {any: [{resources: {kinds: [Pod]}}]}}}
    expect:
      - {admission: clustercleanuppolicy/c, verdict: admitted}
