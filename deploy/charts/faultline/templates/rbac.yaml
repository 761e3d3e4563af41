apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "faultline.metadata" (list . "faultline") | nindent 2 }}
{{- if not .Values.hooksOnly }}
{{- /* The rules are generated from markers in the code: a ClusterRole, and a Role for the lease. */}}
{{- range .Files.Get "generated/role.yaml" | splitList "---\n" | compact }}
{{- $role := fromYaml . }}
{{- $metadata := include "faultline.metadata" (list $ "faultline") | fromYaml }}
{{- if eq $role.kind "ClusterRole" }}
{{- $metadata = omit $metadata "namespace" }}
{{- range $.Values.extraTemplates }}
{{- $_ := set $role "rules" (append $role.rules (dict "apiGroups" (list .apiGroup) "resources" (list .resource) "verbs" (list "get" "patch"))) }}
{{- end }}
{{- else if $.Values.tls.turtles }}
{{- $_ := set $role "rules" (append $role.rules (dict "apiGroups" (list "") "resources" (list "secrets") "resourceNames" (list (include "faultline.secret" $)) "verbs" (list "get" "patch"))) }}
{{- end }}
---
{{ set $role "metadata" $metadata | toYaml }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role.kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $role.kind }}, name: faultline}
subjects:
- {kind: ServiceAccount, name: faultline, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
{{- end }}
