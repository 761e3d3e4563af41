apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: demo
spec:
  topology:
    classRef:
      name: dev
    version: v1.34.0
    controlPlane:
      replicas: 3
    variables:
    - name: controlPlaneClass
      value: large
    - name: placement
      value:
        failureDomains:
        - name: zone-a
          nodeLabels: {topology.kubernetes.io/zone: zone-a}
        - name: zone-b
          nodeLabels: {topology.kubernetes.io/zone: zone-b}
        - name: zone-c
          nodeLabels: {topology.kubernetes.io/zone: zone-c}
        - name: edge
          controlPlane: false
        workerPools:
        - name: general
          class: worker
          replicas: 7
          failureDomains: [zone-a, zone-b, zone-c]
        - name: gpu
          class: worker
          replicasPerDomain: 1
          failureDomains: [zone-b, zone-c]
    workers:
      machineDeployments:
      - name: by-field
        class: worker
        replicas: 1
        failureDomain: zone-a
      - name: by-variable
        class: worker
        replicas: 1
        variables:
          overrides:
          - {name: failureDomain, value: edge}
