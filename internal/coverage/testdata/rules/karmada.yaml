apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: web}
spec:
  resourceSelectors: [{kind: Deployment}]
  propagateDeps: true # => drop propagateDeps true
  priority: 0
  preemption: Always # => drop preemption Always
  placement:
    clusterAffinity:
      clusterNames: [east, west] # => drop clusterNames [east, west]
      exclude: [edge] # => drop the exclusion of edge
      fieldSelector:
        matchExpressions:
          - {key: region} # => drop the field selector {key: region}
    clusterTolerations:
      - {key: repair} # => drop the toleration of repair
    spreadConstraints:
      - {maxGroups: 2} # => drop the spread constraint {maxGroups: 2}
    replicaScheduling: # => duplicate the replicas, and do not divide them
      replicaSchedulingType: Divided
      weightPreference: # => drop the weights of the members
        staticWeightList: [{weight: 2}, {weight: 1}]
---
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata: {name: web}
spec:
  overrideRules:
    - overriders: # => drop overrideRules[0]
        plaintext:
          - {path: /a} # => drop plaintext[0] in overrideRules[0]
          - {path: /b} # => drop plaintext[1] in overrideRules[0]
      targetCluster:
        labelSelector: {matchLabels: {env: prod}} # => drop env=prod from labelSelector in overrideRules[0]
