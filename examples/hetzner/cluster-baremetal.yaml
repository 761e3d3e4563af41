apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: hetzner-baremetal
spec:
  topology:
    classRef:
      name: hetzner   # admission routes it to hetzner-baremetal
    version: v1.34.0
    controlPlane:
      replicas: 3
      variables:
        overrides:
        - name: hostLabels
          value: {role: control-plane}
    variables:
    - name: controlPlaneClass
      value: baremetal
    workers:
      machineDeployments:
      - {name: md-0, class: worker, replicas: 2, failureDomain: fsn1}
