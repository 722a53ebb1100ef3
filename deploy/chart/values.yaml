# No image is published. docs/install.md shows how to build and push one.
image:
  repository: localhost/zk-autopilot
  # Empty, it is the chart's appVersion.
  tag: ""
  # sha256:..., in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
# Such as [{name: registry-login}].
imagePullSecrets: []

replicas: 2

# Where to look for ZookeeperEnsembles. Empty, it is everywhere. With a list, the controller has no rights elsewhere.
namespaces: []
# Look only after the resources with these labels, such as shard=a.
selector: ""
# Hosts that spec.members may name, such as "*.zk.example.com".
allowMembers: []

# The namespaces in which the controller gets each further right.
grants:
  # Read Secrets, for spec.tls, spec.digest and spec.sasl.
  secrets: []
  # Evict pods: for repairs.restart and repairs.hung, for a rebuild, and for a drained pod that stalls a scale-down.
  evictions: []
  # Delete claims, retain their volumes and read pods' logs: for repairs.rebuild and for an approved rebuild. Both need
  # the evictions grant too.
  volumes: []

# Turn it off for a second install in one cluster. An upgrade updates the CRD, and an uninstall keeps it.
crd:
  install: true
  # The least of Kubernetes' own roles that may write the resources, and so approve: edit, admin or none. With the
  # CRD, `view` may always read them.
  writers: edit
# The admission policies behind spec.scaleGuard. They cover `namespaces`.
scaleGuard:
  install: true
# The admission webhook behind spec.disruptionGuard. It covers `namespaces`.
disruptionGuard:
  install: false
  # Has cert-manager supply the certificate, such as {kind: ClusterIssuer, name: internal-ca}. It must be an issuer that
  # gives ca.crt. Empty, each replica makes its own, and may update the webhook's configuration for that.
  issuerRef: {}

alerts:
  # A Secret in the release's namespace, with the key `token`. It turns on POST /alerts.
  tokenSecret: ""

# Runs zk-exporter in place of the controller: no CRD, no RBAC, no guard and no repair.
exporterOnly:
  enabled: false
  # As in its config file, such as [{name: orders, members: [zk-0.zk.prod, zk-1.zk.prod, zk-2.zk.prod]}].
  ensembles: []

# These two need the CRDs of the Prometheus Operator. `labels` are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
prometheusRule:
  enabled: false
  labels: {}
  # Where your copy of this page can be read. Each alert links to its section.
  runbookUrl: docs/runbooks.md

# A ConfigMap of each Grafana dashboard, for Grafana's sidecar.
dashboards:
  enabled: false
  # Empty, it is the release's.
  namespace: ""
  labels: {grafana_dashboard: "1"}
  annotations: {}

networkPolicy:
  enabled: false
  # The peers that may reach the port, such as Prometheus and Alertmanager. Empty, any peer may.
  from: []
  # The same for the guard's webhook: the API server, such as [{ipBlock: {cidr: 10.0.0.0/28}}].
  guardFrom: []
  # Egress rules. Empty, egress is not limited. Allow DNS, the API server and the members' client ports.
  egress: []

# For every object but the CRD, and for the pods.
commonLabels: {}
commonAnnotations: {}
podLabels: {}
podAnnotations: {}
# Replaces the name of the objects, which is otherwise made from the release's.
fullnameOverride: ""

# Any other flag, such as --interval=10s.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

resources:
  requests: {cpu: 20m, memory: 64Mi}
  limits: {memory: 256Mi}
livenessProbe:
  httpGet: {path: /healthz, port: http}
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /readyz, port: http}
  periodSeconds: 5
  timeoutSeconds: 5
# These two pass the restricted Pod Security level.
# The image's user is 65532. None is named here, so that OpenShift can choose its own.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# Empty, the replicas prefer different nodes.
topologySpreadConstraints: []

test:
  # For `helm test`: any image with sh, timeout and wget.
  image: busybox:1.37
