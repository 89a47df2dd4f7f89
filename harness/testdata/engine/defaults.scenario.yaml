apiVersion: landfall.test/v1
kind: Scenario
name: the-authorizer-is-rbac
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: roles}
        spec:
          matchConstraints:
            resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
          validations:
            - expression: authorizer.requestResource.check('create').allowed()
              messageExpression: request.userInfo.username + ' in ' + request.userInfo.groups.join(',') + '.'
            - expression: "object.metadata.name != 'widgets' || authorizer.group('a.io').resource('widgets').namespace('default').check('get').allowed()"
              message: not for widgets
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: roles}
        spec: {policyName: roles, validationActions: [Deny]}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: no-role}}
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: editors}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
        subjects: [{kind: User, name: landfall-user}]
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: editor}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: widgets}}
    expect:
      - {admission: configmap/no-role, verdict: denied, message: "landfall-user in system:authenticated\\.$"}
      - {admission: configmap/editor, verdict: admitted}
      - {admission: configmap/widgets, verdict: denied, message: not for widgets}
  - apply:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: widgets, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}
        rules: [{apiGroups: [a.io], resources: [widgets], verbs: [get]}]
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: widgets}}
  - as: {user: jane, groups: ["kubeadm:cluster-admins"]}
    apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: admin}}]
  - delete: rolebinding/editors
  - apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: revoked}}]
    expect:
      - {admission: configmap/revoked, verdict: admitted} # want: verdict: denied
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-node-is-restricted
topology: {nodes: [{name: a}, {name: b}]}
steps:
  - as: {user: "system:node:a", groups: ["system:nodes"]}
    label: {node/b: disk=ssd}
    expect:
      - {admission: node/b, verdict: admitted} # want: verdict: invalid .*not allowed to modify node
---
apiVersion: landfall.test/v1
kind: Scenario
name: quotas-count-what-every-cluster-has
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
      - {apiVersion: v1, kind: ResourceQuota, metadata: {name: maps, namespace: shop}, spec: {hard: {configmaps: "1"}}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: mine, namespace: shop}}
      - {apiVersion: v1, kind: ResourceQuota, metadata: {name: services}, spec: {hard: {services: "2"}}}
      - {apiVersion: v1, kind: Service, metadata: {name: first}, spec: {clusterIP: 10.111.0.9, selector: {a: b}, ports: [{port: 80}]}}
      - {apiVersion: v1, kind: Service, metadata: {name: second}, spec: {ports: [{port: 80}]}}
    expect:
      - {admission: shop/configmap/mine, verdict: denied, policy: maps}
      - {admission: service/second, verdict: denied, policy: services}
      - {object: endpoints/first, matches: {metadata: {name: first}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: the-newer-default-class-wins
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: a-older, annotations: &default {storageclass.kubernetes.io/is-default-class: "true"}}
        provisioner: disks.example.com
      - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: b-newer, annotations: *default}, provisioner: disks.example.com}
  - apply:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    expect:
      - {object: pvc/data, matches: {spec: {storageClassName: b-newer}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-topology-sets-plugins-and-apis
topology:
  nodes: [{name: a}]
  kubernetes:
    featureGates: {GenericWorkload: true}
    admissionPlugins: {AlwaysPullImages: true, DefaultTolerationSeconds: false}
steps:
  - apply: [{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: "app:1"}]}}]
    expect:
      - {pods: pod/p, running: 1}
      - {object: pod/p, matches: {spec: {containers: [{name: c, imagePullPolicy: Always}], tolerations: null}}}
---
apiVersion: landfall.test/v1
kind: Scenario
name: policies-read-a-new-kind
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
            - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {level: {type: string}}}}}
      - apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingAdmissionPolicy
        metadata: {name: level}
        spec:
          reinvocationPolicy: Never
          matchConstraints:
            resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [dials]}]
          mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{level: 'low'}"}}]
      - {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicyBinding, metadata: {name: level}, spec: {policyName: level}}
      - {apiVersion: example.com/v1, kind: Dial, metadata: {name: d}}
    expect:
      - {object: dial/d, matches: {level: low}}
  - apply:
      - {apiVersion: v1, kind: ResourceQuota, metadata: {name: dials}, spec: {hard: {count/dials.example.com: "1"}}}
      - {apiVersion: example.com/v1, kind: Dial, metadata: {name: second}}
    expect:
      - {admission: dial/second, verdict: denied, policy: dials}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-parameter-has-another-scope-than-in-the-scenario-before
topology: {nodes: [{name: a}]}
steps:
  - apply:
      - apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: dials.example.com}
        spec:
          group: example.com
          scope: Cluster
          names: {kind: Dial, plural: dials}
          versions:
            - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {level: {type: string}}}}}
      - {apiVersion: example.com/v1, kind: Dial, metadata: {name: d}, level: high}
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: level}
        spec:
          paramKind: {apiVersion: example.com/v1, kind: Dial}
          matchConstraints:
            resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]
          validations: [{expression: "false", messageExpression: "'the level is ' + params.level"}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: level}
        spec: {policyName: level, validationActions: [Deny], paramRef: {name: d, parameterNotFoundAction: Deny}}
      - {apiVersion: v1, kind: Secret, metadata: {name: s}}
    expect:
      - {admission: secret/s, verdict: denied, message: the level is high}
