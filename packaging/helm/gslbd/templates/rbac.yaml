{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "gslbd.serviceAccount" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gslbd.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
{{- end }}
{{- if and .Values.rbac.create (hasKey (fromYaml .Values.config) "kubernetes") }}
{{- /* These belong to no namespace, and two may have a release of the same name. */}}
{{- $role := print (include "gslbd.name" .) ":" .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  labels: {{- include "gslbd.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways, httproutes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role }}
  labels: {{- include "gslbd.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $role }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "gslbd.serviceAccount" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
