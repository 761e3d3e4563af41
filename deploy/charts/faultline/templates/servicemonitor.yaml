{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge (include "faultline.metadata" (list . "faultline") | fromYaml) (dict "labels" .Values.serviceMonitor.labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "faultline.selector" . | nindent 6 }}
  endpoints:
  - port: metrics
    {{- if not .Values.hooksOnly }}
    {{- /* As on Cluster API's managers, the endpoint checks the caller's token and signs its own certificate. */}}
    scheme: https
    bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    tlsConfig: {insecureSkipVerify: true}
    {{- end }}
{{- end }}
