{{/* Short enough for the label that a StatefulSet makes of its name and a hash. */}}
{{- define "gslbd.name" -}}
{{ contains "gslbd" .Release.Name | ternary .Release.Name (print .Release.Name "-gslbd") | trunc 52 | trimSuffix "-" }}
{{- end }}

{{- define "gslbd.selector" -}}
app.kubernetes.io/name: gslbd
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "gslbd.labels" -}}
{{ include "gslbd.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "gslbd.serviceAccount" -}}
{{- if .Values.serviceAccount.create -}}
{{ .Values.serviceAccount.name | default (include "gslbd.name" .) }}
{{- else -}}
{{ required "serviceAccount.name is needed when serviceAccount.create is false" .Values.serviceAccount.name }}
{{- end }}
{{- end }}

{{- define "gslbd.tokenSecret" -}}
{{ .Values.tokens.existingSecret | default (print (include "gslbd.name" .) "-tokens") }}
{{- end }}

{{/* In a network of its own, a pod needs no capability: the Service maps port 53 to this. */}}
{{- define "gslbd.dnsPort" -}}
{{ .Values.hostNetwork | ternary 53 5353 }}
{{- end }}
