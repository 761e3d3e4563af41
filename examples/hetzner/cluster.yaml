apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: hetzner
spec:
  topology:
    classRef:
      name: hetzner
    version: v1.34.0
    controlPlane:
      replicas: 3
    variables:
    - name: controlPlaneClass
      value: hcloud-large
    - name: placement
      value:
        failureDomains:
        - name: fsn1
        - name: nbg1
        - name: hel1
    workers:
      machineDeployments:
      - {name: md-0, class: worker, replicas: 2, failureDomain: nbg1}
