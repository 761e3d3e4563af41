apiVersion: v1
kind: Service
metadata:
  {{- include "faultline.metadata" (list . "faultline") | nindent 2 }}
  {{- if .Values.tls.turtles }}
  annotations:
    {{- /* Under Turtles the certificate is for the webhooks' Service, and for the names in this annotation. */}}
    need-a-cert.cattle.io/dns-name: faultline-hooks.{{ .Release.Namespace }}.svc
  {{- end }}
spec:
  selector:
    {{- include "faultline.selector" . | nindent 4 }}
  ports:
  - {name: webhook, port: 443, targetPort: webhook}
  - {name: metrics, port: 8443, targetPort: metrics}
{{- if ne (include "faultline.hooksService" .) "faultline" }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "faultline.metadata" (list . "faultline-hooks") | nindent 2 }}
spec:
  publishNotReadyAddresses: true
  selector:
    {{- include "faultline.selector" . | nindent 4 }}
  ports:
  - {name: webhook, port: 443, targetPort: webhook}
{{- end }}
