apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  template:
    spec:
      nodeSelector:
        storage: "" # => drop the nodeSelector storage=
      tolerations:
        - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
        - {key: twice, operator: Exists}
        - {key: twice, operator: Exists}
        - {key: dedicated, value: db, effect: NoSchedule} # => drop the toleration of dedicated=db:NoSchedule
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: gpu, operator: Exists} # => drop the node affinity gpu Exists
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: a, operator: Exists}] # => drop the node affinity term a Exists
          - matchExpressions: # => drop the node affinity term b In [x, z] and c Exists
              - {key: b, operator: In, values: [x, z]} # => drop the node affinity expression b In [x, z]
              - {key: c, operator: Exists} # => drop the node affinity expression c Exists
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 1, preference: {matchExpressions: [{key: d, operator: Exists}]}} # => drop the preference for d Exists
    podAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: db}}} # => drop the preferred Pod affinity to app=db by zone
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: host, labelSelector: {}} # => drop the Pod anti-affinity to any Pod by host
  topologySpreadConstraints:
    - {topologyKey: host, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway} # => drop the spread by host
    - topologyKey: zone # => drop the spread by zone
      maxSkew: 1 # => raise maxSkew from 1 to 2 in the spread by zone
      whenUnsatisfiable: DoNotSchedule # => weaken DoNotSchedule to ScheduleAnyway in the spread by zone
      minDomains: 3 # => drop minDomains 3 in the spread by zone
      nodeTaintsPolicy: Ignore
