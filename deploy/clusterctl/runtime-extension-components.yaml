# Generated from deploy/charts/faultline by make release-manifests. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: faultline-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: faultline
  namespace: "faultline-system"
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: "v0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: faultline
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: faultline
  namespace: "faultline-system"
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: "v0.1.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: v0.1.0
  name: faultline-workloads
rules:
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: v0.1.0
  name: faultline
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - bootstrap.cluster.x-k8s.io
  resources:
  - eksconfigtemplates
  - k0sworkerconfigtemplates
  - kthreesconfigtemplates
  - kubeadmconfigtemplates
  - nodeadmconfigtemplates
  - rke2configtemplates
  - talosconfigtemplates
  verbs:
  - get
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusterclasses
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machinedeployments
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters/status
  verbs:
  - patch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machinedeployments/scale
  - machinesets/scale
  verbs:
  - update
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machines
  verbs:
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machinesets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - controlplane.cluster.x-k8s.io
  resources:
  - k0scontrolplanetemplates
  - k0smotroncontrolplanetemplates
  - kamajicontrolplanetemplates
  - kthreescontrolplanes
  - kthreescontrolplanetemplates
  - kubeadmcontrolplanetemplates
  - rke2controlplanes
  - rke2controlplanetemplates
  - taloscontrolplanes
  - taloscontrolplanetemplates
  verbs:
  - get
  - patch
- apiGroups:
  - controlplane.cluster.x-k8s.io
  resources:
  - kubeadmcontrolplanes
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - awsmachines
  - azuremachines
  - devmachines
  - dockermachines
  - gcpmachines
  - harvestermachines
  - hcloudmachines
  - hetznerbaremetalmachines
  - ibmpowervsmachines
  - ibmvpcmachines
  - kubevirtmachines
  - linodemachines
  - lxcmachines
  - metal3machines
  - nutanixclusters
  - nutanixmachines
  - ocimachines
  - openstackmachines
  - proxmoxmachines
  - scalewaymachines
  - vspheremachines
  verbs:
  - get
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - awsmachinetemplates
  - azuremachinetemplates
  - devmachinetemplates
  - dockermachinetemplates
  - gcpmachinetemplates
  - harvestermachinetemplates
  - hcloudmachinetemplates
  - hetznerbaremetalmachinetemplates
  - ibmpowervsmachinetemplates
  - ibmvpcmachinetemplates
  - kubevirtmachinetemplates
  - linodemachinetemplates
  - lxcmachinetemplates
  - metal3machinetemplates
  - nutanixmachinetemplates
  - ocimachinetemplates
  - openstackmachinetemplates
  - proxmoxmachinetemplates
  - scalewaymachinetemplates
  - vspheremachinetemplates
  verbs:
  - get
  - patch
- apiGroups:
  - vmware.infrastructure.cluster.x-k8s.io
  resources:
  - vspheremachines
  verbs:
  - get
- apiGroups:
  - vmware.infrastructure.cluster.x-k8s.io
  resources:
  - vspheremachinetemplates
  verbs:
  - get
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: v0.1.0
  name: faultline-workloads
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: faultline-workloads}
subjects:
- {kind: ServiceAccount, name: faultline, namespace: "faultline-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: v0.1.0
  name: faultline
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: faultline}
subjects:
- {kind: ServiceAccount, name: faultline, namespace: "faultline-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: v0.1.0
  name: faultline
  namespace: faultline-system
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - update
- apiGroups:
  - ""
  resourceNames:
  - faultline-tls
  resources:
  - secrets
  verbs:
  - get
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: v0.1.0
  name: faultline
  namespace: faultline-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: faultline}
subjects:
- {kind: ServiceAccount, name: faultline, namespace: "faultline-system"}
---
apiVersion: v1
kind: Service
metadata:
  name: faultline
  namespace: "faultline-system"
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: "v0.1.0"
  annotations:
    need-a-cert.cattle.io/dns-name: faultline-hooks.faultline-system.svc
spec:
  selector:
    app.kubernetes.io/name: faultline
  ports:
  - {name: webhook, port: 443, targetPort: webhook}
  - {name: metrics, port: 8443, targetPort: metrics}
---
apiVersion: v1
kind: Service
metadata:
  name: faultline-hooks
  namespace: "faultline-system"
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: "v0.1.0"
spec:
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: faultline
  ports:
  - {name: webhook, port: 443, targetPort: webhook}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: faultline
  namespace: "faultline-system"
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: "v0.1.0"
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: faultline
  template:
    metadata:
      labels:
        app.kubernetes.io/name: faultline
        app.kubernetes.io/version: v0.1.0
    spec:
      serviceAccountName: faultline
      automountServiceAccountToken: true
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: manager
        image: "ghcr.io/capi-faultline/faultline:v0.1.0"
        imagePullPolicy: IfNotPresent
        args:
        - serve
        - --webhook-cert-dir=/etc/faultline/tls
        - --leader-elect
        - --webhook-cert-secret=faultline-tls
        - --max-concurrent-rebalances=10
        - --stuck-after=15m
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef: {fieldPath: metadata.namespace}
        ports:
        - {name: webhook, containerPort: 9443}
        - {name: metrics, containerPort: 8443}
        - {name: health, containerPort: 9440}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          timeoutSeconds: 5
        lifecycle:
          preStop:
            sleep: {seconds: 5}
        resources:
          requests:
            cpu: 50m
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {name: tls, mountPath: /etc/faultline/tls, readOnly: true}
      volumes:
      - name: tls
        secret: {secretName: "faultline-tls"}
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: faultline
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: faultline
      tolerations:
      - effect: NoSchedule
        key: node-role.kubernetes.io/control-plane
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: 0-faultline
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: "v0.1.0"
  annotations:
    cert-manager.io/inject-ca-from: faultline-system/faultline
webhooks:
- name: prepare-cluster.capi-faultline.github.io
  failurePolicy: Fail
  admissionReviewVersions: [v1]
  sideEffects: None
  matchPolicy: Equivalent
  clientConfig:
    service:
      namespace: "faultline-system"
      name: faultline
      path: /mutate-cluster
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta2]
    resources: [clusters]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-being-deleted
    expression: "!has(object.metadata.deletionTimestamp)"
  - name: placement-may-change
    expression: >-
      oldObject == null ||
      object.?spec.?topology != oldObject.?spec.?topology ||
      ["capi-faultline.github.io/format","capi-faultline.github.io/evacuate","capi-faultline.github.io/evacuation-terms","capi-faultline.github.io/shares-before-evacuation","capi-faultline.github.io/returning","capi-faultline.github.io/rollout","capi-faultline.github.io/own-upgrade-concurrency","capi-faultline.github.io/own-control-plane-replicas"].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]) ||
      oldObject.metadata.?annotations[?'capi-faultline.github.io/own-upgrade-concurrency'].hasValue() &&
      object.metadata.?annotations[?'topology.cluster.x-k8s.io/upgrade-concurrency'] != oldObject.metadata.?annotations[?'topology.cluster.x-k8s.io/upgrade-concurrency'] ||
      oldObject.metadata.?annotations[?'capi-faultline.github.io/rollout-paused'].hasValue() &&
      !object.metadata.?annotations[?'capi-faultline.github.io/rollout-paused'].hasValue() ||
      !oldObject.metadata.?annotations[?'capi-faultline.github.io/format'].hasValue() &&
      object.metadata.?annotations[?'capi-faultline.github.io/rollout-paused'] != oldObject.metadata.?annotations[?'capi-faultline.github.io/rollout-paused'] ||
      request.?options.?fieldManager == optional.of('faultline')
  - name: uses-faultline-names
    expression: >-
      [object, oldObject].exists(c, c != null && c.?spec.?topology.hasValue() && (
      c.metadata.?annotations[?'capi-faultline.github.io/evacuate'].hasValue() ||
      [c.spec.topology.?variables, c.spec.topology.?controlPlane.?variables.?overrides].exists(list,
      list.orValue([]).exists(v, v.name in ['placement', 'failureDomain', 'controlPlaneClass'])) ||
      c.spec.topology.?workers.?machineDeployments.orValue([]).exists(md,
      md.?metadata.?annotations[?'capi-faultline.github.io/failure-domain'].hasValue() ||
      md.?variables.?overrides.orValue([]).exists(v, v.name in ['placement', 'failureDomain', 'controlPlaneClass']))))
- name: place-infrastructure-machine.capi-faultline.github.io
  admissionReviewVersions: [v1]
  sideEffects: None
  matchPolicy: Equivalent
  clientConfig:
    service:
      namespace: "faultline-system"
      name: faultline
      path: /place-infrastructure-machine
  rules:
  - apiGroups: [infrastructure.cluster.x-k8s.io, vmware.infrastructure.cluster.x-k8s.io]
    apiVersions: ["*"]
    resources: ["*"]
    operations: [CREATE]
  failurePolicy: Fail
  objectSelector:
    matchExpressions:
    - {key: capi-faultline.github.io/places-members, operator: Exists}
    - {key: cluster.x-k8s.io/cluster-name, operator: Exists}
  matchConditions:
  - name: made-by-a-control-plane
    expression: >-
      request.kind.kind.endsWith('Machine') && object.metadata.?ownerReferences.orValue([]).exists(owner,
      owner.apiVersion.startsWith('controlplane.cluster.x-k8s.io/'))
  - name: not-moved-or-restored
    expression: >-
      (request.kind.kind != 'Machine' || object.?spec.?providerID.orValue('') == '') &&
      !object.metadata.?annotations[?'capi-faultline.github.io/placed'].hasValue()
- name: place-machine.capi-faultline.github.io
  admissionReviewVersions: [v1]
  sideEffects: None
  matchPolicy: Equivalent
  clientConfig:
    service:
      namespace: "faultline-system"
      name: faultline
      path: /place-machine
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta2]
    resources: [machines]
    operations: [CREATE]
  failurePolicy: Fail
  objectSelector:
    matchExpressions:
    - {key: capi-faultline.github.io/places-members, operator: Exists}
    - {key: cluster.x-k8s.io/cluster-name, operator: Exists}
  matchConditions:
  - name: made-by-a-control-plane
    expression: >-
      request.kind.kind.endsWith('Machine') && object.metadata.?ownerReferences.orValue([]).exists(owner,
      owner.apiVersion.startsWith('controlplane.cluster.x-k8s.io/'))
  - name: not-moved-or-restored
    expression: >-
      (request.kind.kind != 'Machine' || object.?spec.?providerID.orValue('') == '') &&
      !object.metadata.?annotations[?'capi-faultline.github.io/placed'].hasValue()
- name: place-unlabelled-infrastructure-machine.capi-faultline.github.io
  admissionReviewVersions: [v1]
  sideEffects: None
  matchPolicy: Equivalent
  clientConfig:
    service:
      namespace: "faultline-system"
      name: faultline
      path: /place-infrastructure-machine
  rules:
  - apiGroups: [infrastructure.cluster.x-k8s.io, vmware.infrastructure.cluster.x-k8s.io]
    apiVersions: ["*"]
    resources: ["*"]
    operations: [CREATE]
  failurePolicy: Ignore
  objectSelector:
    matchExpressions:
    - {key: capi-faultline.github.io/places-members, operator: DoesNotExist}
    - {key: cluster.x-k8s.io/cluster-name, operator: Exists}
  matchConditions:
  - name: made-by-a-control-plane
    expression: >-
      request.kind.kind.endsWith('Machine') && object.metadata.?ownerReferences.orValue([]).exists(owner,
      owner.kind in ['RKE2ControlPlane', 'TalosControlPlane'])
  - name: not-moved-or-restored
    expression: >-
      (request.kind.kind != 'Machine' || object.?spec.?providerID.orValue('') == '') &&
      !object.metadata.?annotations[?'capi-faultline.github.io/placed'].hasValue()
- name: place-unlabelled-machine.capi-faultline.github.io
  admissionReviewVersions: [v1]
  sideEffects: None
  matchPolicy: Equivalent
  clientConfig:
    service:
      namespace: "faultline-system"
      name: faultline
      path: /place-machine
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta2]
    resources: [machines]
    operations: [CREATE]
  failurePolicy: Ignore
  objectSelector:
    matchExpressions:
    - {key: capi-faultline.github.io/places-members, operator: DoesNotExist}
    - {key: cluster.x-k8s.io/cluster-name, operator: Exists}
  matchConditions:
  - name: made-by-a-control-plane
    expression: >-
      request.kind.kind.endsWith('Machine') && object.metadata.?ownerReferences.orValue([]).exists(owner,
      owner.kind in ['RKE2ControlPlane', 'TalosControlPlane'])
  - name: not-moved-or-restored
    expression: >-
      (request.kind.kind != 'Machine' || object.?spec.?providerID.orValue('') == '') &&
      !object.metadata.?annotations[?'capi-faultline.github.io/placed'].hasValue()
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: faultline
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: "v0.1.0"
  annotations:
    cert-manager.io/inject-ca-from: faultline-system/faultline
webhooks:
- name: validate-cluster.capi-faultline.github.io
  failurePolicy: Fail
  admissionReviewVersions: [v1]
  sideEffects: None
  matchPolicy: Equivalent
  clientConfig:
    service:
      namespace: "faultline-system"
      name: faultline
      path: /validate-cluster
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta2]
    resources: [clusters]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-being-deleted
    expression: "!has(object.metadata.deletionTimestamp)"
  - name: placement-may-change
    expression: >-
      oldObject == null ||
      object.?spec.?topology != oldObject.?spec.?topology ||
      ["capi-faultline.github.io/format","capi-faultline.github.io/evacuate","capi-faultline.github.io/evacuation-terms","capi-faultline.github.io/shares-before-evacuation","capi-faultline.github.io/returning","capi-faultline.github.io/rollout","capi-faultline.github.io/own-upgrade-concurrency","capi-faultline.github.io/own-control-plane-replicas"].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]) ||
      oldObject.metadata.?annotations[?'capi-faultline.github.io/own-upgrade-concurrency'].hasValue() &&
      object.metadata.?annotations[?'topology.cluster.x-k8s.io/upgrade-concurrency'] != oldObject.metadata.?annotations[?'topology.cluster.x-k8s.io/upgrade-concurrency'] ||
      oldObject.metadata.?annotations[?'capi-faultline.github.io/rollout-paused'].hasValue() &&
      !object.metadata.?annotations[?'capi-faultline.github.io/rollout-paused'].hasValue() ||
      !oldObject.metadata.?annotations[?'capi-faultline.github.io/format'].hasValue() &&
      object.metadata.?annotations[?'capi-faultline.github.io/rollout-paused'] != oldObject.metadata.?annotations[?'capi-faultline.github.io/rollout-paused'] ||
      request.?options.?fieldManager == optional.of('faultline')
  - name: uses-faultline-names
    expression: >-
      [object, oldObject].exists(c, c != null && c.?spec.?topology.hasValue() && (
      c.metadata.?annotations[?'capi-faultline.github.io/evacuate'].hasValue() ||
      [c.spec.topology.?variables, c.spec.topology.?controlPlane.?variables.?overrides].exists(list,
      list.orValue([]).exists(v, v.name in ['placement', 'failureDomain', 'controlPlaneClass'])) ||
      c.spec.topology.?workers.?machineDeployments.orValue([]).exists(md,
      md.?metadata.?annotations[?'capi-faultline.github.io/failure-domain'].hasValue() ||
      md.?variables.?overrides.orValue([]).exists(v, v.name in ['placement', 'failureDomain', 'controlPlaneClass']))))
- name: validate-clusterclass.capi-faultline.github.io
  failurePolicy: Fail
  admissionReviewVersions: [v1]
  sideEffects: None
  matchPolicy: Equivalent
  clientConfig:
    service:
      namespace: "faultline-system"
      name: faultline
      path: /validate-clusterclass
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta2]
    resources: [clusterclasses]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: spec-changes
    expression: oldObject == null || object.spec != oldObject.spec
  - name: calls-faultline
    expression: >-
      [object, oldObject].exists(c, c != null && c.?spec.?patches.orValue([]).exists(p,
      [p.?external.?discoverVariablesExtension, p.?external.?generatePatchesExtension, p.?external.?validateTopologyExtension].exists(
      handler, handler.orValue('').endsWith('.faultline'))))
# An outage holds up no deletion. Cluster API still keeps a derived ClusterClass that is in use.
- name: delete-clusterclass.capi-faultline.github.io
  failurePolicy: Ignore
  admissionReviewVersions: [v1]
  sideEffects: None
  matchPolicy: Equivalent
  clientConfig:
    service:
      namespace: "faultline-system"
      name: faultline
      path: /validate-clusterclass
  rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: [v1beta2]
    resources: [clusterclasses]
    operations: [DELETE]
  matchConditions:
  - name: calls-faultline
    expression: >-
      [object, oldObject].exists(c, c != null && c.?spec.?patches.orValue([]).exists(p,
      [p.?external.?discoverVariablesExtension, p.?external.?generatePatchesExtension, p.?external.?validateTopologyExtension].exists(
      handler, handler.orValue('').endsWith('.faultline'))))
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: faultline-ca
  namespace: "faultline-system"
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: "v0.1.0"
spec:
  isCA: true
  commonName: faultline
  duration: 87600h
  secretName: faultline-ca
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: faultline-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: faultline
  namespace: "faultline-system"
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: "v0.1.0"
spec:
  dnsNames:
  - faultline.faultline-system.svc
  - faultline-hooks.faultline-system.svc
  secretName: faultline-tls
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {kind: Issuer, name: faultline}
---
apiVersion: runtime.cluster.x-k8s.io/v1beta2
kind: ExtensionConfig
metadata:
  name: faultline
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: "v0.1.0"
  annotations:
    runtime.cluster.x-k8s.io/inject-ca-from-secret: faultline-system/faultline-tls
spec:
  clientConfig:
    service:
      namespace: "faultline-system"
      name: faultline-hooks
      port: 443
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: faultline-self-signed
  namespace: "faultline-system"
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: "v0.1.0"
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: faultline
  namespace: "faultline-system"
  labels:
    app.kubernetes.io/name: faultline
    app.kubernetes.io/version: "v0.1.0"
spec:
  ca: {secretName: faultline-ca}
