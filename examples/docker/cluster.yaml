apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: docker
  labels: {cni: docker-cni}
spec:
  clusterNetwork:
    pods: {cidrBlocks: [192.168.0.0/16]}
    services: {cidrBlocks: [10.128.0.0/12]}
  topology:
    classRef:
      name: docker
    version: v1.34.11
    controlPlane:
      replicas: 3
    variables:
    - name: placement
      value:
        failureDomains:
        - name: zone-a
          nodeLabels: {topology.kubernetes.io/zone: zone-a}
        - name: zone-b
        - name: zone-c
    workers:
      machineDeployments:
      - {name: md-0, class: worker, replicas: 1, failureDomain: zone-a}
