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
