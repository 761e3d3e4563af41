{{/* Names do not follow the release's: ClusterClasses name the ExtensionConfig, so there is only ever one. */}}

{{- define "faultline.selector" -}}
app.kubernetes.io/name: faultline
{{- end }}

{{- define "faultline.labels" -}}
{{ include "faultline.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* The metadata of a namespaced object. It takes the context and a name. */}}
{{- define "faultline.metadata" -}}
name: {{ index . 1 }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "faultline.labels" (first .) | nindent 2 }}
{{- end }}

{{- define "faultline.secret" -}}
{{ .Values.tls.existingSecret | default "faultline-tls" }}
{{- end }}

{{/*
The Service that Cluster API calls. The hooks have one of their own, which also reaches replicas that are not ready: a cache may
need Cluster API's manager to fill, and that cannot start until the hooks answer. A user's own certificate may lack its name.
*/}}
{{- define "faultline.hooksService" -}}
{{ if or .Values.hooksOnly (and .Values.tls.existingSecret (not .Values.tls.coversHooksService)) }}faultline{{ else }}faultline-hooks{{ end }}
{{- end }}

{{/* The value workloads. helm upgrade --reuse-values leaves it out if the installed release has none. */}}
{{- define "faultline.workloads" -}}
{{ .Values.workloads | default (dict "enabled" true) | toYaml }}
{{- end }}
