{{- if not .Values.tokens.existingSecret }}
{{- $name := include "gslbd.tokenSecret" . }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gslbd.labels" . | nindent 4 }}
data:
  {{- range $key := keys .Values.tokens.grants | sortAlpha }}
  {{ quote $key }}: {{ get $kept $key | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
  cookie-secret: {{ get $kept "cookie-secret" | default (randBytes 32 | sha256sum | trunc 32 | b64enc) | quote }}
{{- end }}
