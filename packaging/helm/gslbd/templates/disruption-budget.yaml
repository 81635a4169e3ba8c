{{- if .Values.disruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "gslbd.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gslbd.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.disruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "gslbd.selector" . | nindent 6 }}
{{- end }}
