{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "faultline.metadata" (list . "faultline") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "faultline.selector" . | nindent 6 }}
  {{- /* With the hooks alone, faultline opens no connection at all. */}}
  policyTypes: [Ingress{{ if .Values.hooksOnly }}, Egress{{ end }}]
  ingress:
  - ports: [{port: webhook}]
    from: {{ toJson .Values.networkPolicy.webhookFrom }}
  - ports: [{port: metrics}]
    from: {{ toJson .Values.networkPolicy.metricsFrom }}
{{- end }}
