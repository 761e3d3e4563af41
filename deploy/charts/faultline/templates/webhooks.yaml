{{- if not .Values.hooksOnly }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- /* Configurations run in the order of their names, and Cluster API must check what faultline generates. */}}
  {{- include "faultline.webhookMetadata" (list . "0-faultline") | nindent 2 }}
webhooks:
- name: prepare-cluster.capi-faultline.github.io
  failurePolicy: Fail
  {{- include "faultline.webhook" (list . "/mutate-cluster" "clusters" "CREATE, UPDATE") | nindent 2 }}
  {{- include "faultline.clusterConditions" . | nindent 2 }}
{{- end }}
