apiVersion: runtime.cluster.x-k8s.io/v1beta2
kind: ExtensionConfig
metadata:
  name: faultline
  labels:
    {{- include "faultline.labels" . | nindent 4 }}
  annotations:
    runtime.cluster.x-k8s.io/inject-ca-from-secret: {{ .Release.Namespace }}/{{ include "faultline.secret" . }}
spec:
  clientConfig:
    service:
      namespace: {{ .Release.Namespace | quote }}
      name: {{ include "faultline.hooksService" . }}
      port: 443
  {{- with .Values.namespaceSelector }}
  namespaceSelector:
    {{- toYaml . | nindent 4 }}
  {{- end }}
