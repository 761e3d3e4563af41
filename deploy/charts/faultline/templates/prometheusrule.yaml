{{- /* helm upgrade --reuse-values from an earlier release has none of these values. */}}
{{- with .Values.prometheusRule }}
{{- if .enabled }}
{{- if $.Values.hooksOnly }}
{{- fail "prometheusRule needs the controllers' metrics: turn it off, or turn hooksOnly off" }}
{{- end }}
{{- $runbook := .runbookURL | default (print $.Chart.Home "/blob/main/docs/zone-down.md") }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- merge (include "faultline.metadata" (list $ "faultline") | fromYaml) (dict "labels" (.labels | default dict)) | toYaml | nindent 2 }}
spec:
  groups:
  - name: faultline
    # Only the leader has the gauges. Each rule drops the labels of its Pod, so that an alert outlasts a new leader.
    rules:
    - alert: FaultlineDown
      expr: absent(leader_election_master_status{name="faultline"} == 1)
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: No replica of faultline leads, so no move, rollout or evacuation goes on.
        runbook_url: {{ print $runbook "#faultlinedown" | quote }}
    - alert: FaultlineDomainSilent
      expr: max by (cluster_namespace, cluster_name, domain) (faultline_domain_silent)
      for: 1m
      labels: {severity: critical}
      annotations:
        summary: {{ quote "The Nodes of the Cluster {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} in the domain {{ $labels.domain }} have stopped answering. Its workers are held." }}
        runbook_url: {{ print $runbook "#faultlinedomainsilent" | quote }}
    - alert: FaultlineStuck
      expr: max by (cluster_namespace, cluster_name, reason) (faultline_cluster_condition{type="PlacementSettled", reason=~"Stuck|Refused"})
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: {{ quote "A move or a rollout of the Cluster {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} cannot go on." }}
        runbook_url: {{ print $runbook "#faultlinestuck" | quote }}
    - alert: FaultlineNotResilient
      expr: max by (cluster_namespace, cluster_name) (faultline_cluster_condition{type="PlacementResilient", status="false"})
      for: 30m
      labels: {severity: warning}
      annotations:
        summary: {{ quote "The Cluster {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} would not outlive the loss of one more domain." }}
        runbook_url: {{ print $runbook "#faultlinenotresilient" | quote }}
    - alert: FaultlineDomainShort
      expr: >-
        count by (domain) (
        max by (cluster_namespace, cluster_name, domain) (faultline_machines_wanted{domain!=""} > faultline_machines_available)
        unless on (cluster_namespace, cluster_name, domain) faultline_domain_evacuated
        ) >= {{ .shortClusters | default 3 | int }}
      for: 10m
      labels: {severity: critical}
      annotations:
        summary: {{ quote "{{ $value }} Clusters are short of machines in the domain {{ $labels.domain }}." }}
        runbook_url: {{ print $runbook "#faultlinedomainshort" | quote }}
    - alert: FaultlineEvacuationForgotten
      expr: >-
        count by (domain) (
        max by (cluster_namespace, cluster_name, domain) (max_over_time(faultline_domain_evacuated[10m]))
        unless on (cluster_namespace, cluster_name, domain) max_over_time(faultline_evacuation_end_timestamp_seconds[10m])
        )
      for: {{ .forgottenAfter | default "24h" }}
      labels: {severity: warning}
      annotations:
        summary: {{ quote "The domain {{ $labels.domain }} is still evacuated, with no end, in {{ $value }} of the Clusters." }}
        runbook_url: {{ print $runbook "#faultlineevacuationforgotten" | quote }}
{{- end }}
{{- end }}
