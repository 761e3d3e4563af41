apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: nutanix
spec:
  topology:
    classRef:
      name: nutanix
    version: v1.34.0
    controlPlane:
      replicas: 3
    variables:
    - name: controlPlaneClass
      value: large
    - name: placement
      value:
        failureDomains:
        - name: rack-1
          nodeLabels: {topology.kubernetes.io/zone: rack-1}
          nutanix:
            cluster: {type: name, name: pe-1}
            subnets: [{type: name, name: vlan-101}]
        - name: rack-2
          nodeLabels: {topology.kubernetes.io/zone: rack-2}
          nutanix:
            cluster: {type: name, name: pe-2}
            subnets: [{type: name, name: vlan-102}]
        - name: rack-3
          nodeLabels: {topology.kubernetes.io/zone: rack-3}
          nutanix:
            cluster: {type: name, name: pe-3}
            subnets: [{type: name, name: vlan-103}]
    workers:
      machineDeployments:
      - {name: md-0, class: worker, replicas: 2, failureDomain: rack-1}
