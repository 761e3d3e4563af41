apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: openstack
spec:
  topology:
    classRef:
      name: openstack
    version: v1.34.0
    controlPlane:
      replicas: 3
    variables:
    - name: controlPlaneClass
      value: large
    - name: placement
      value:
        failureDomains:
        - name: az1
          controlPlaneMachineSpec: {serverGroup: {filter: {name: control-plane-az1}}}
        - name: az2
          controlPlaneMachineSpec: {serverGroup: {filter: {name: control-plane-az2}}}
        - name: az3
          controlPlaneMachineSpec: {serverGroup: {filter: {name: control-plane-az3}}}
          machineSpec: {flavor: {filter: {name: m2.medium}}}
        workerPools:
        - {name: general, class: worker, replicas: 6}
