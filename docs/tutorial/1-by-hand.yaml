apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  topology:
    classRef: {name: dev}
    version: v1.34.0
    controlPlane: {replicas: 1}
    workers:
      machineDeployments:
      - {name: db-a, class: worker, replicas: 1, failureDomain: a}
      - {name: db-b, class: worker, replicas: 1, failureDomain: b}
      - {name: db-c, class: worker, replicas: 1, failureDomain: c}
