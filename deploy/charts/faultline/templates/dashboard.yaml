{{- with .Values.dashboard }}
{{- if .enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- merge (include "faultline.metadata" (list $ "faultline-dashboard") | fromYaml) (dict "labels" (.labels | default dict)) | toYaml | nindent 2 }}
data:
  faultline.json: {{ $.Files.Get "dashboard.json" | quote }}
{{- end }}
{{- end }}
