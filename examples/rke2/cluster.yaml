apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: rke2
spec:
  topology:
    classRef:
      name: rke2
    version: v1.34.1+rke2r1
    controlPlane:
      replicas: 3
    variables:
    - name: placement
      value:
        failureDomains:
        - {name: rack-1, nodeLabels: {topology.kubernetes.io/zone: rack-1}}
        - {name: rack-2, nodeLabels: {topology.kubernetes.io/zone: rack-2}}
        - {name: rack-3, nodeLabels: {topology.kubernetes.io/zone: rack-3}}
        workerPools:
        - {name: general, class: worker, replicas: 6}
