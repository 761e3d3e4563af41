apiVersion: v1
kind: Service
metadata:
  {{- include "faultline.metadata" (list . "faultline") | nindent 2 }}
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
