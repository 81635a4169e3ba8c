{{- $name := include "gslbd.name" . }}
{{- $dnsPort := include "gslbd.dnsPort" . }}
{{- $scheme := empty .Values.admin.tlsSecret | ternary "HTTP" "HTTPS" -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "gslbd.labels" . | nindent 4 }}
spec:
  replicas: {{ int .Values.replicas }}
  serviceName: {{ $name }}-admin
  # No pod waits for another to start. Updates still go one at a time.
  podManagementPolicy: Parallel
  # So that load balancers have found a new pod before the next one stops.
  minReadySeconds: {{ int .Values.shutdownDelaySeconds }}
  selector:
    matchLabels: {{- include "gslbd.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "gslbd.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{- merge (dict "checksum/restart" (include "gslbd.restartChecksum" .)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "gslbd.serviceAccount" . }}
      automountServiceAccountToken: {{ hasKey (fromYaml .Values.config) "kubernetes" }}
      enableServiceLinks: false
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      # Otherwise the name of an endpoint would first be tried under each of the cluster's domains.
      dnsConfig:
        options: [{name: ndots, value: "1"}]
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 30 }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "gslbd.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: gslbd
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [-c, /etc/gslbd/gslbd.yaml]
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: dns-udp, containerPort: {{ $dnsPort }}, protocol: UDP}
            - {name: dns-tcp, containerPort: {{ $dnsPort }}, protocol: TCP}
            - {name: admin, containerPort: {{ int .Values.admin.port }}}
          # The listener opens once the configuration is loaded, which may take minutes if it is vast.
          startupProbe:
            httpGet: {path: /healthz, port: admin, scheme: {{ $scheme }}}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /readyz, port: admin, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          # Slow to give up, since a restart would not help a nameserver that is only flooded.
          livenessProbe:
            httpGet: {path: /healthz, port: admin, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          {{- if gt (int .Values.shutdownDelaySeconds) 0 }}
          lifecycle:
            preStop:
              sleep: {seconds: {{ int .Values.shutdownDelaySeconds }}}
          {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              {{- if .Values.hostNetwork }}
              add: [NET_BIND_SERVICE]
              {{- end }}
          # None by subPath, which would never see a change.
          volumeMounts:
            - {name: state, mountPath: /var/lib/gslbd}
            - {name: config, mountPath: /etc/gslbd, readOnly: true}
            - {name: tokens, mountPath: /run/gslbd/tokens, readOnly: true}
            {{- if .Values.admin.tlsSecret }}
            - {name: tls, mountPath: /run/gslbd/tls, readOnly: true}
            {{- end }}
            {{- range $index, $secret := .Values.secrets }}
            - {name: secret-{{ $index }}, mountPath: /run/gslbd/secrets/{{ $secret }}, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        {{- /* The files are root's, so only by fsGroup can gslbd read them if others may not. */}}
        {{- $mode := ternary 0440 0444 (hasKey (.Values.podSecurityContext | default dict) "fsGroup") }}
        - {name: tokens, secret: {secretName: {{ include "gslbd.tokenSecret" . | quote }}, defaultMode: {{ $mode }}}}
        {{- with .Values.admin.tlsSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}, defaultMode: {{ $mode }}}}
        {{- end }}
        {{- range $index, $secret := .Values.secrets }}
        - {name: secret-{{ $index }}, secret: {secretName: {{ quote $secret }}, defaultMode: {{ $mode }}}}
        {{- end }}
        {{- if not .Values.persistence.enabled }}
        - {name: state, emptyDir: {}}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
  {{- if .Values.persistence.enabled }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.persistence.size }}}
  {{- end }}
