{{- range $name, $events := dict "migrate" "pre-install,pre-upgrade" "farewell" "pre-delete" "probe" "test" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  annotations:
    helm.sh/hook: {{ $events }}
    helm.sh/hook-delete-policy: {{ $.Values.migration.policy }}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "pause:3", resources: {requests: {cpu: {{ $.Values.migration.cpu }}}}}]
{{- end }}
