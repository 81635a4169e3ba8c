{{- $monitor := .Values.serviceMonitor }}
{{- if $monitor.enabled }}
{{- if not (has "read" (dig $monitor.token "can" list .Values.tokens.grants)) }}
{{- fail "serviceMonitor.token must be one of tokens.grants that can read" }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "gslbd.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "gslbd.labels" . | fromYaml) $monitor.labels | toYaml | nindent 4 }}
spec:
  # The alert rules take the job to be named "gslbd".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "gslbd.selector" . | nindent 6 }}
      app.kubernetes.io/component: admin
  endpoints:
    - port: admin
      path: /metrics
      interval: {{ $monitor.interval }}
      authorization:
        credentials: {name: {{ include "gslbd.tokenSecret" . }}, key: {{ quote $monitor.token }}}
      {{- if .Values.admin.tlsSecret }}
      scheme: https
      tlsConfig: {{ toJson $monitor.tlsConfig }}
      {{- end }}
{{- end }}
