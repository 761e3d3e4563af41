image:
  repository: ghcr.io/capi-faultline/faultline
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Cluster API's manager cannot start while faultline is down, so keep at least two.
replicas: 2

# Serve the hooks alone: no webhooks, no controllers and no access to the API server.
hooksOnly: false

# How many Clusters, and how many ClusterClasses, are reconciled at once. The default is 10.
concurrency: null

# The only namespace whose Clusters and ClusterClasses are reconciled. The default is all.
# This and watchFilter limit the controllers; namespaceSelector limits the hooks and webhooks.
watchNamespace: ""

# Reconcile only the Clusters and ClusterClasses whose label cluster.x-k8s.io/watch-filter has this value.
watchFilter: ""

# How many control planes are rebalanced at once. Evacuations go first.
maxConcurrentRebalances: 10

# How long a machine may take to come. A wait that lasts longer is called stuck.
stuckAfter: 15m

# faultline connects to a workload cluster while Machines are about to go there, to wait for its workloads and local volumes.
# For that it may get Secrets, since the kubeconfig is one. It can neither list nor watch them.
workloads:
  # With false it may read no Secret, judges Machines alone, and cordons no Node.
  enabled: true
  # If set, it may get Secrets in these namespaces alone, and treats the Clusters of any other as with enabled: false.
  namespaces: []

# Kinds of template that the role lacks, as in [{apiGroup: infrastructure.cluster.x-k8s.io, resource: examplemachinetemplates}].
extraTemplates: []

# A label selector: faultline serves only the namespaces that match. The default is all.
namespaceSelector: {}

tls:
  # A Secret with tls.crt, tls.key and ca.crt. Without one, cert-manager issues the certificate.
  existingSecret: ""
  # The PEM of that Secret's authority, for the webhook configurations.
  caBundle: ""
  # Says that the Secret's certificate is also for faultline-hooks.<namespace>.svc. A replica is then ready only with its cache filled.
  coversHooksService: false
  # A ConfigMap with ca.crt. If set, callers of the hooks must show a certificate from that authority.
  clientCAConfigMap: ""
  # Lets Rancher Turtles issue the certificate in place of cert-manager. faultline may then patch that one Secret. clusterctl's files have this on.
  turtles: false

serviceMonitor:
  enabled: false
  labels: {}

# Alerts for the Prometheus operator. They need the ServiceMonitor, or another scrape of every replica.
prometheusRule:
  enabled: false
  labels: {}
  # Each alert links to its section of this page. The default is the runbook in the chart's home.
  runbookURL: ""
  # How many Clusters must be short in one domain, and how long an evacuation with no end may last, before an alert fires.
  shortClusters: 3
  forgottenAfter: 24h

# A ConfigMap with a dashboard, for Grafana's sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

networkPolicy:
  enabled: false
  # NetworkPolicy peers. Empty lets anyone reach the port; the API server often has no selectable address.
  webhookFrom: []
  metricsFrom: []

resources:
  requests:
    cpu: 50m
    memory: 128Mi

tolerations:
- key: node-role.kubernetes.io/control-plane
  effect: NoSchedule
nodeSelector: {}
affinity: {}
priorityClassName: ""
podAnnotations: {}
podLabels: {}

# More flags for `faultline serve`.
extraArgs: []
