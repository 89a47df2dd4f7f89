# Runs a suite in four shards, and joins their results. Each Pod starts clusters of its own as
# child processes: it needs no privilege, and no access to the cluster that it runs in.
#
#   kubectl apply -f job.yaml
#   kubectl wait job/landfall --for=condition=Complete --timeout=1h
#   kubectl apply -f merge.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: landfall-results}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: batch/v1
kind: Job
metadata: {name: landfall}
spec:
  completionMode: Indexed
  # Keep completions equal to SHARDS below.
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 1
  podFailurePolicy:
    rules:
      - action: FailJob
        onExitCodes: {operator: In, values: [2]}
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: shard
          image: landfall-suite # The image that the Dockerfile builds, in your registry.
          env:
            - {name: SHARDS, value: "4"}
          command: [sh, -c]
          # Exit 1 is a verdict, which the merge reports. Only a broken run, exit 3, is tried again.
          args:
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              rm -f "/results/shard-$shard.json"
              landfall test tests --parallel 2 --shard "$shard/$SHARDS" --report "/results/shard-$shard.json"
              code=$?
              if [ "$code" -ne 1 ]; then exit "$code"; fi
          resources:
            requests: {cpu: "2", memory: 6Gi}
            limits: {memory: 6Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: results, mountPath: /results}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: landfall-results}
        - name: scratch
          emptyDir: {}
