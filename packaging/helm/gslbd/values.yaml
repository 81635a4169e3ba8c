# docs/containers.md explains these.

image:
  # Where you have pushed build/gslbd.oci.tar.
  repository: localhost/gslbd
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

# The text of gslbd.yaml, as from `--set-file config=gslbd.yaml`. The chart adds `listen`,
# `state_dir` and `admin`, and unless they are here, `nsid`, `cookies`, `guards` and
# `reload_on_change`. ${POD_NAME}, ${POD_IP} and ${NODE_NAME} are in the environment.
config: |
  zones:
    gslb.example.com: {nameservers: [ns1.example.com, ns2.example.com]}

# Zone files and included files, by name. They lie beside gslbd.yaml.
files: {}

# Names of Secrets, such as those of kubeconfigs and keys. Each is at /run/gslbd/secrets/NAME.
secrets: []

tokens:
  # A Secret with a key for each token below, and `cookie-secret` with 32 hex digits. Without one,
  # the chart makes them, and keeps them through upgrades. It cannot under `helm template`.
  existingSecret: ""
  # As `admin.tokens`, less the `file`.
  grants:
    operator: {can: [read, drain, services, records, checks, load, reload, rollback]}
    prometheus: {can: [read]}

admin:
  port: 8053
  # A Secret of type kubernetes.io/tls. Without one, tokens travel in the clear.
  tlsSecret: ""
  # For a cluster whose pods have IPv6 first, "[::]".
  address: 0.0.0.0

# Whether to listen on IPv6 too. Under hostNetwork, write `listen` in `config` instead.
ipv6: false

# Answers on port 53 of the node's own address.
hostNetwork: false

service:
  enabled: true
  type: LoadBalancer
  # Under Cluster, a query comes from a node's address, and is steered as if the node had asked.
  externalTrafficPolicy: Local
  # A Service, and so an address, for each replica in place of one for all.
  perReplica: false
  annotations: {}
  # Further annotations for each replica's Service, in order, such as its address.
  replicaAnnotations: []
  loadBalancerClass: ""

# Drains, the API's objects, health and the last good configuration. Without a volume, they go
# with the pod.
persistence:
  enabled: true
  size: 1Gi
  storageClass: ""

# If `config` has `kubernetes`, lets the pods list and watch Services, Ingresses, Gateways and
# HTTPRoutes in every namespace.
rbac:
  create: true
serviceAccount:
  create: true
  name: ""
  annotations: {}

serviceMonitor:
  enabled: false
  interval: 15s
  # Which of tokens.grants it sends.
  token: prometheus
  labels: {}
  # Under admin.tlsSecret: how Prometheus is to trust it.
  tlsConfig: {}

disruptionBudget:
  enabled: true
  maxUnavailable: 1

# A pod that is to stop goes on answering for this long, while load balancers turn away from it.
shutdownDelaySeconds: 30

# A limit on CPU also limits the workers. One on memory must allow for two configurations.
resources:
  requests: {cpu: 100m, memory: 128Mi}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
