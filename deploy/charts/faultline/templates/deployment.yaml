apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "faultline.metadata" (list . "faultline") | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "faultline.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "faultline.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: faultline
      automountServiceAccountToken: {{ not .Values.hooksOnly }}
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: manager
        image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - serve
        - --webhook-cert-dir=/etc/faultline/tls
        {{- if .Values.hooksOnly }}
        - --hooks-only
        - --insecure-diagnostics
        {{- else }}
        - --leader-elect
        {{- if .Values.tls.turtles }}
        - --webhook-cert-secret={{ include "faultline.secret" . }}
        {{- end }}
        {{- with .Values.concurrency }}
        - --concurrency={{ int . }}
        {{- end }}
        {{- with .Values.watchNamespace }}
        - --namespace={{ . }}
        {{- end }}
        {{- with .Values.watchFilter }}
        - --watch-filter={{ . }}
        {{- end }}
        {{- with .Values.maxConcurrentRebalances }}
        - --max-concurrent-rebalances={{ int . }}
        {{- end }}
        {{- with .Values.stuckAfter }}
        - --stuck-after={{ . }}
        {{- end }}
        {{- $workloads := include "faultline.workloads" . | fromYaml }}
        {{- if not $workloads.enabled }}
        - --workloads=false
        {{- else if $workloads.namespaces }}
        - --workload-namespaces={{ join "," $workloads.namespaces }}
        {{- end }}
        {{- end }}
        {{- if .Values.tls.clientCAConfigMap }}
        - --client-ca-file=/etc/faultline/clients/ca.crt
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef: {fieldPath: metadata.namespace}
        {{- if dig "limits" "memory" "" (.Values.resources | default dict) }}
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory, divisor: "1"}
        {{- end }}
        ports:
        - {name: webhook, containerPort: 9443}
        - {name: metrics, containerPort: 8443}
        - {name: health, containerPort: 9440}
        readinessProbe:
          {{- if and (not .Values.hooksOnly) (eq (include "faultline.hooksService" .) "faultline") }}
          {{- /* With one Service, waiting for the cache would keep the hooks from Cluster API too. */}}
          httpGet: {path: "/readyz?exclude=cache", port: health}
          {{- else }}
          httpGet: {path: /readyz, port: health}
          {{- end }}
          periodSeconds: 5
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          timeoutSeconds: 5
        lifecycle:
          {{- /* Calls still arrive for a moment after the Pod has left the Service. */}}
          preStop:
            sleep: {seconds: 5}
        resources:
          {{- toYaml .Values.resources | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {name: tls, mountPath: /etc/faultline/tls, readOnly: true}
        {{- if .Values.tls.clientCAConfigMap }}
        - {name: clients, mountPath: /etc/faultline/clients, readOnly: true}
        {{- end }}
      volumes:
      - name: tls
        secret: {secretName: {{ include "faultline.secret" . | quote }}}
      {{- with .Values.tls.clientCAConfigMap }}
      - name: clients
        configMap: {name: {{ quote . }}}
      {{- end }}
      topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            {{- include "faultline.selector" $ | nindent 12 }}
      {{- end }}
      {{- range $key, $value := pick .Values "affinity" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "faultline.metadata" (list . "faultline") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "faultline.selector" . | nindent 6 }}
