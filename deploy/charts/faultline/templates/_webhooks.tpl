{{/* The metadata of a webhook configuration. It takes the context and a name. */}}
{{- define "faultline.webhookMetadata" -}}
name: {{ index . 1 }}
labels:
  {{- include "faultline.labels" (first .) | nindent 2 }}
{{- if not (first .).Values.tls.existingSecret }}
annotations:
  cert-manager.io/inject-ca-from: {{ (first .).Release.Namespace }}/faultline
{{- end }}
{{- end }}

{{/* A webhook for one of Cluster API's own kinds. It takes the context, a path, a resource and its operations. */}}
{{- define "faultline.webhook" -}}
{{ include "faultline.webhookClient" . }}
rules:
- apiGroups: [cluster.x-k8s.io]
  apiVersions: [v1beta2]
  resources: [{{ index . 2 }}]
  operations: [{{ index . 3 }}]
{{- end }}

{{/* What all webhooks share. It takes the context and a path. */}}
{{- define "faultline.webhookClient" -}}
{{- $ := first . -}}
admissionReviewVersions: [v1]
sideEffects: None
matchPolicy: Equivalent
clientConfig:
  service:
    namespace: {{ $.Release.Namespace | quote }}
    name: faultline
    path: {{ index . 1 }}
  {{- if $.Values.tls.existingSecret }}
  caBundle: {{ required "tls.existingSecret needs tls.caBundle: pass --set-file tls.caBundle=ca.crt" $.Values.tls.caBundle | b64enc }}
  {{- end }}
{{- with $.Values.namespaceSelector }}
namespaceSelector:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* These keep an outage from holding up other Clusters, a deletion, a pause or an unpause. */}}
{{- define "faultline.clusterConditions" -}}
matchConditions:
- name: not-being-deleted
  expression: "!has(object.metadata.deletionTimestamp)"
- name: placement-may-change
  expression: >-
    oldObject == null ||
    object.?spec.?topology != oldObject.?spec.?topology ||
    {{ .Files.Lines "generated/watched-marks.txt" | compact | toJson }}.exists(key,
    object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]) ||
    oldObject.metadata.?annotations[?'capi-faultline.github.io/own-upgrade-concurrency'].hasValue() &&
    object.metadata.?annotations[?'topology.cluster.x-k8s.io/upgrade-concurrency'] != oldObject.metadata.?annotations[?'topology.cluster.x-k8s.io/upgrade-concurrency'] ||
    oldObject.metadata.?annotations[?'capi-faultline.github.io/rollout-paused'].hasValue() &&
    !object.metadata.?annotations[?'capi-faultline.github.io/rollout-paused'].hasValue() ||
    !oldObject.metadata.?annotations[?'capi-faultline.github.io/format'].hasValue() &&
    object.metadata.?annotations[?'capi-faultline.github.io/rollout-paused'] != oldObject.metadata.?annotations[?'capi-faultline.github.io/rollout-paused'] ||
    request.?options.?fieldManager == optional.of('faultline')
- name: uses-faultline-names
  expression: >-
    [object, oldObject].exists(c, c != null && c.?spec.?topology.hasValue() && (
    c.metadata.?annotations[?'capi-faultline.github.io/evacuate'].hasValue() ||
    [c.spec.topology.?variables, c.spec.topology.?controlPlane.?variables.?overrides].exists(list,
    list.orValue([]).exists(v, v.name in ['placement', 'failureDomain', 'controlPlaneClass'])) ||
    c.spec.topology.?workers.?machineDeployments.orValue([]).exists(md,
    md.?metadata.?annotations[?'capi-faultline.github.io/failure-domain'].hasValue() ||
    md.?variables.?overrides.orValue([]).exists(v, v.name in ['placement', 'failureDomain', 'controlPlaneClass']))))
{{- end }}

{{- define "faultline.classCondition" -}}
- name: calls-faultline
  expression: >-
    [object, oldObject].exists(c, c != null && c.?spec.?patches.orValue([]).exists(p,
    [p.?external.?discoverVariablesExtension, p.?external.?generatePatchesExtension, p.?external.?validateTopologyExtension].exists(
    handler, handler.orValue('').endsWith('.faultline'))))
{{- end }}

{{/*
Selects what a control plane creates. It takes whether the object has faultline's label. RKE2's and Talos's control planes do not
pass their labels on to all that they create, so those objects are found by their owner, and an outage lets them pass.
*/}}
{{- define "faultline.memberSelection" -}}
failurePolicy: {{ if . }}Fail{{ else }}Ignore{{ end }}
objectSelector:
  matchExpressions:
  - {key: capi-faultline.github.io/places-members, operator: {{ if . }}Exists{{ else }}DoesNotExist{{ end }}}
  - {key: cluster.x-k8s.io/cluster-name, operator: Exists}
matchConditions:
- name: made-by-a-control-plane
  expression: >-
    request.kind.kind.endsWith('Machine') && object.metadata.?ownerReferences.orValue([]).exists(owner,
    {{ if . }}owner.apiVersion.startsWith('controlplane.cluster.x-k8s.io/'){{ else }}owner.kind in ['RKE2ControlPlane', 'TalosControlPlane']{{ end }})
- name: not-moved-or-restored
  expression: >-
    (request.kind.kind != 'Machine' || object.?spec.?providerID.orValue('') == '') &&
    !object.metadata.?annotations[?'capi-faultline.github.io/placed'].hasValue()
{{- end }}
