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
{{- range $labelled := list true false }}
- name: place-{{ if not $labelled }}unlabelled-{{ end }}infrastructure-machine.capi-faultline.github.io
  {{- include "faultline.webhookClient" (list $ "/place-infrastructure-machine") | nindent 2 }}
  rules:
  - apiGroups: [infrastructure.cluster.x-k8s.io, vmware.infrastructure.cluster.x-k8s.io]
    apiVersions: ["*"]
    resources: ["*"]
    operations: [CREATE]
  {{- include "faultline.memberSelection" $labelled | nindent 2 }}
- name: place-{{ if not $labelled }}unlabelled-{{ end }}machine.capi-faultline.github.io
  {{- include "faultline.webhook" (list $ "/place-machine" "machines" "CREATE") | nindent 2 }}
  {{- include "faultline.memberSelection" $labelled | nindent 2 }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "faultline.webhookMetadata" (list . "faultline") | nindent 2 }}
webhooks:
- name: validate-cluster.capi-faultline.github.io
  failurePolicy: Fail
  {{- include "faultline.webhook" (list . "/validate-cluster" "clusters" "CREATE, UPDATE") | nindent 2 }}
  {{- include "faultline.clusterConditions" . | nindent 2 }}
- name: validate-clusterclass.capi-faultline.github.io
  failurePolicy: Fail
  {{- include "faultline.webhook" (list . "/validate-clusterclass" "clusterclasses" "CREATE, UPDATE") | nindent 2 }}
  matchConditions:
  - name: spec-changes
    expression: oldObject == null || object.spec != oldObject.spec
  {{- include "faultline.classCondition" . | nindent 2 }}
# An outage holds up no deletion. Cluster API still keeps a derived ClusterClass that is in use.
- name: delete-clusterclass.capi-faultline.github.io
  failurePolicy: Ignore
  {{- include "faultline.webhook" (list . "/validate-clusterclass" "clusterclasses" "DELETE") | nindent 2 }}
  matchConditions:
  {{- include "faultline.classCondition" . | nindent 2 }}
{{- end }}
