{{- $stored := lookup "v1" "Secret" .Release.Namespace "login" }}
{{- $password := dig "data" "password" (randAlphaNum 20 | b64enc) $stored }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: web
      containers:
        - name: main
          image: pause:3
          resources: {requests: {cpu: 1}}
          env: [{name: PASSWORD, value: {{ $password | b64dec }}}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
data: {password: {{ $password }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: seen}
data:
  namespace: {{ .Release.Namespace }}
  revision: "{{ .Release.Revision }}"
  version: {{ .Capabilities.KubeVersion.Version }}
  budgets: "{{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }} {{ .Capabilities.APIVersions.Has "policy/v1beta1" }}"
  widgets: "{{ .Capabilities.APIVersions.Has "example.com/v1/Widget" }}"
  token: token-{{ randAlphaNum 20 }}
{{- if .Capabilities.APIVersions.Has "example.com/v1/Cart" }}
---
apiVersion: example.com/v1
kind: Cart
metadata: {name: first}
{{- end }}
{{- if .Values.cache }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cache}
{{- end }}
{{- if and .Values.callOut (.Capabilities.APIVersions.Has "example.com/v1/Cart") }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: late}
{{- end }}
