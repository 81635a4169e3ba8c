{{- $name := include "gslbd.name" . -}}
# Gives each pod a name. One that is not ready is the one that most needs to be scraped and asked.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-admin
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "gslbd.labels" . | nindent 4 }}
    app.kubernetes.io/component: admin
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "gslbd.selector" . | nindent 4 }}
  ports:
    - {name: admin, port: {{ int .Values.admin.port }}, targetPort: admin}
{{- $service := .Values.service }}
{{- if and $service.enabled (not .Values.hostNetwork) }}
{{- range $index := until ($service.perReplica | ternary (int .Values.replicas) 1) }}
{{- $annotations := $service.annotations }}
{{- if and $service.perReplica (lt $index (len $service.replicaAnnotations)) }}
{{- $annotations = merge dict (index $service.replicaAnnotations $index) $annotations }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}{{ if $service.perReplica }}-{{ $index }}{{ end }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "gslbd.labels" $ | nindent 4 }}
    app.kubernetes.io/component: dns
  annotations: {{ toJson $annotations }}
spec:
  type: {{ $service.type }}
  {{- if ne $service.type "ClusterIP" }}
  externalTrafficPolicy: {{ $service.externalTrafficPolicy }}
  {{- end }}
  {{- with $service.loadBalancerClass }}
  loadBalancerClass: {{ quote . }}
  {{- end }}
  {{- if $.Values.ipv6 }}
  ipFamilyPolicy: PreferDualStack
  {{- end }}
  selector:
    {{- include "gslbd.selector" $ | nindent 4 }}
    {{- if $service.perReplica }}
    statefulset.kubernetes.io/pod-name: {{ $name }}-{{ $index }}
    {{- end }}
  ports:
    - {name: dns-udp, port: 53, protocol: UDP, targetPort: dns-udp}
    - {name: dns-tcp, port: 53, protocol: TCP, targetPort: dns-tcp}
{{- end }}
{{- end }}
