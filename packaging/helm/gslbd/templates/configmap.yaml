apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "gslbd.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gslbd.labels" . | nindent 4 }}
data: {{- merge (dict "gslbd.yaml" (include "gslbd.config" .)) .Values.files | toYaml | nindent 2 }}
{{/* Helm trims what follows the last key, which would cost a file its final newline. */}}
immutable: false
