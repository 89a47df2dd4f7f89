# Joins the results of job.yaml. This Job fails if a scenario did, or if a shard is missing. Its log
# has the report, and the volume has it as HTML and JUnit.
apiVersion: batch/v1
kind: Job
metadata: {name: landfall-merge}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: merge
          image: landfall-suite
          command: [sh, -c]
          # The shards' files go, so that they cannot stand in for a missing shard of the next run.
          args:
            - |
              landfall merge /results/shard-*.json --report /results/report.html --report /results/junit.xml
              code=$?
              rm -f /results/shard-*.json
              exit "$code"
          resources:
            requests: {cpu: 100m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: landfall-results}
