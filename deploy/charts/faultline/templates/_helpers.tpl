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
