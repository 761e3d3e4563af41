{{- /* The right to get the Clusters' kubeconfigs is a role of its own, so that it can be bound in some namespaces, or not at all. */}}
{{- $workloads := include "faultline.workloads" . | fromYaml }}
{{- if and $workloads.enabled (not .Values.hooksOnly) }}
{{- $metadata := omit (include "faultline.metadata" (list . "faultline-workloads") | fromYaml) "namespace" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
{{- range $workloads.namespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if . }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
  {{- with . }}
  namespace: {{ quote . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: faultline-workloads}
subjects:
- {kind: ServiceAccount, name: faultline, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
{{- end }}
