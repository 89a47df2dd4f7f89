{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: "yes"}, annotations: {token: PRIVATE}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: shop}, stringData: {key: PRIVATE}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {key: PRIVATE}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: shop, annotations: {role: PRIVATE}}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100, description: PRIVATE}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: zonal}
provisioner: example.com/disks
parameters: {password: PRIVATE}
mountOptions: [PRIVATE]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: zonal
  nfs: {server: private.example.com, path: /PRIVATE}
  nodeAffinity:
    required:
      nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec: {accessModes: [ReadWriteOnce], storageClassName: zonal, volumeName: disk, resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: main, image: pause}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  annotations: {kubectl.kubernetes.io/last-applied-configuration: PRIVATE}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {vault: PRIVATE}}
    spec:
      serviceAccountName: web
      nodeSelector: {disk: ssd}
      imagePullSecrets: [{name: private}]
      hostAliases: [{ip: 192.0.2.1, hostnames: [private.example.com]}]
      dnsConfig: {searches: [private.example.com]}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: {matchLabels: {app: web}}, topologyKey: kubernetes.io/hostname}
      volumes:
        - {name: keys, secret: {secretName: private}}
        - {name: share, nfs: {server: private.example.com, path: /}}
      initContainers: [{name: first, image: pause, args: [PRIVATE]}]
      containers:
        - name: main
          image: pause
          command: [PRIVATE]
          args: [--password=PRIVATE]
          env: [{name: KEY, value: PRIVATE}]
          envFrom: [{secretRef: {name: private}}]
          volumeMounts: [{name: keys, mountPath: /keys, subPath: PRIVATE}]
          lifecycle: {preStop: {exec: {command: [PRIVATE]}}}
          livenessProbe: {exec: {command: [PRIVATE]}}
          readinessProbe: {httpGet: {port: 80, host: private.example.com, path: /PRIVATE, httpHeaders: [{name: Key, value: PRIVATE}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      containers: [{name: main, image: pause}]
---
apiVersion: v1
kind: Pod
metadata: {name: pinned, annotations: {key: PRIVATE}}
spec:
  nodeSelector: {kubernetes.io/hostname: ip-10-0-0-9}
  containers: [{name: main, image: pause, env: [{name: KEY, value: PRIVATE}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: huge}
spec: {containers: [{name: main, image: pause, resources: {requests: {cpu: "64"}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: anywhere}
spec: {containers: [{name: main, image: pause}]}
---
apiVersion: v1
kind: Pod
metadata: {name: shy}
spec:
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {labelSelector: {matchLabels: {app: none}}, topologyKey: topology.kubernetes.io/zone}
  containers: [{name: main, image: pause}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: pause, args: [PRIVATE]}]}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: yearly}
spec:
  schedule: "0 0 29 2 *"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: pause, args: [PRIVATE]}]}}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: few-replicas}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
  validations: [{expression: object.spec.replicas < 2, message: "See https://private.example.com/why"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: few-replicas}
spec: {policyName: few-replicas, validationActions: [Deny]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: db, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}
  maxReplicas: 3
  metrics: [{type: External, external: {metric: {name: private}, target: {type: Value, value: "1"}}}]
