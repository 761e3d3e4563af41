rule_files: [rules.json]
evaluation_interval: 1m
tests:
# A replica that only stands by does not count.
- interval: 1m
  input_series:
  - {series: 'leader_election_master_status{name="faultline", pod="first"}', values: 1x9 stale}
  - {series: 'leader_election_master_status{name="faultline", pod="second"}', values: 0x30}
  promql_expr_test:
  - expr: ALERTS{alertstate="firing", alertname="FaultlineDown"}
    eval_time: 9m
    exp_samples: []
  - expr: ALERTS{alertstate="firing", alertname="FaultlineDown"}
    eval_time: 16m
    exp_samples:
    - {value: 1, labels: 'ALERTS{alertname="FaultlineDown", alertstate="firing", severity="critical"}'}
# One Cluster is enough.
- interval: 1m
  input_series:
  - {series: 'faultline_domain_silent{cluster_namespace="n", cluster_name="one", domain="b"}', values: 1x5 stale}
  promql_expr_test:
  - expr: ALERTS{alertstate="firing", alertname="FaultlineDomainSilent"}
    eval_time: 2m
    exp_samples:
    - {value: 1, labels: 'ALERTS{alertname="FaultlineDomainSilent", alertstate="firing", severity="critical", cluster_namespace="n", cluster_name="one", domain="b"}'}
  - expr: ALERTS{alertstate="firing", alertname="FaultlineDomainSilent"}
    eval_time: 7m
    exp_samples: []
# A move that only takes long is not stuck, and a new leader does not start the clock again.
- interval: 1m
  input_series:
  - {series: 'faultline_cluster_condition{cluster_namespace="n", cluster_name="slow", type="PlacementSettled", status="false", reason="Moving"}', values: 1x30}
  - {series: 'faultline_cluster_condition{cluster_namespace="n", cluster_name="stuck", type="PlacementSettled", status="false", reason="Stuck", pod="first"}', values: 1x2 stale}
  - {series: 'faultline_cluster_condition{cluster_namespace="n", cluster_name="stuck", type="PlacementSettled", status="false", reason="Stuck", pod="second"}', values: _x3 1x20}
  promql_expr_test:
  - expr: ALERTS{alertstate="firing", alertname="FaultlineStuck"}
    eval_time: 4m
    exp_samples: []
  - expr: ALERTS{alertstate="firing", alertname="FaultlineStuck"}
    eval_time: 6m
    exp_samples:
    - {value: 1, labels: 'ALERTS{alertname="FaultlineStuck", alertstate="firing", severity="warning", reason="Stuck", cluster_namespace="n", cluster_name="stuck"}'}
# What is not known is no alert.
- interval: 1m
  input_series:
  - {series: 'faultline_cluster_condition{cluster_namespace="n", cluster_name="weak", type="PlacementResilient", status="false", reason="QuorumAtRisk"}', values: 1x40}
  - {series: 'faultline_cluster_condition{cluster_namespace="n", cluster_name="blind", type="PlacementResilient", status="unknown", reason="NotKnown"}', values: 1x40}
  promql_expr_test:
  - expr: ALERTS{alertstate="firing", alertname="FaultlineNotResilient"}
    eval_time: 29m
    exp_samples: []
  - expr: ALERTS{alertstate="firing", alertname="FaultlineNotResilient"}
    eval_time: 31m
    exp_samples:
    - {value: 1, labels: 'ALERTS{alertname="FaultlineNotResilient", alertstate="firing", severity="warning", cluster_namespace="n", cluster_name="weak"}'}
# It takes three Clusters, however many groups each has, and one that has been evacuated no longer counts.
- interval: 1m
  input_series:
  - {series: 'faultline_machines_wanted{cluster_namespace="n", cluster_name="one", group="p", domain="b"}', values: 2x50}
  - {series: 'faultline_machines_available{cluster_namespace="n", cluster_name="one", group="p", domain="b"}', values: 2x9 0x40}
  - {series: 'faultline_machines_wanted{cluster_namespace="n", cluster_name="two", group="p", domain="b"}', values: 2x50}
  - {series: 'faultline_machines_available{cluster_namespace="n", cluster_name="two", group="p", domain="b"}', values: 2x9 1x40}
  - {series: 'faultline_machines_wanted{cluster_namespace="n", cluster_name="three", group="p", domain="b"}', values: 2x50}
  - {series: 'faultline_machines_available{cluster_namespace="n", cluster_name="three", group="p", domain="b"}', values: 2x19 0x30}
  - {series: 'faultline_machines_wanted{cluster_namespace="n", cluster_name="one", group="q", domain="b"}', values: 2x50}
  - {series: 'faultline_machines_available{cluster_namespace="n", cluster_name="one", group="q", domain="b"}', values: 0x50}
  - {series: 'faultline_domain_evacuated{cluster_namespace="n", cluster_name="one", domain="b"}', values: _x40 1x10}
  promql_expr_test:
  - expr: ALERTS{alertstate="firing", alertname="FaultlineDomainShort"}
    eval_time: 25m
    exp_samples: []
  - expr: ALERTS{alertstate="firing", alertname="FaultlineDomainShort"}
    eval_time: 31m
    exp_samples:
    - {value: 1, labels: 'ALERTS{alertname="FaultlineDomainShort", alertstate="firing", severity="critical", domain="b"}'}
  - expr: ALERTS{alertstate="firing", alertname="FaultlineDomainShort"}
    eval_time: 42m
    exp_samples: []
# An evacuation that has an end is not forgotten.
- interval: 5m
  input_series:
  - {series: 'faultline_domain_evacuated{cluster_namespace="n", cluster_name="one", domain="b"}', values: 1x100 stale 1x200}
  - {series: 'faultline_domain_evacuated{cluster_namespace="n", cluster_name="one", domain="c"}', values: 1x300}
  - {series: 'faultline_evacuation_end_timestamp_seconds{cluster_namespace="n", cluster_name="one", domain="c"}', values: 200000x300}
  promql_expr_test:
  - expr: ALERTS{alertstate="firing", alertname="FaultlineEvacuationForgotten"}
    eval_time: 23h
    exp_samples: []
  - expr: ALERTS{alertstate="firing", alertname="FaultlineEvacuationForgotten"}
    eval_time: 24h10m
    exp_samples:
    - {value: 1, labels: 'ALERTS{alertname="FaultlineEvacuationForgotten", alertstate="firing", severity="warning", domain="b"}'}
