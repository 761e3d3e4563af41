# On AWS the API server's load balancer must reach each of the control plane's zones, so the ClusterClass has a subnet in each.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: aws
spec:
  topology:
    classRef:
      name: aws
    version: v1.34.0
    controlPlane:
      replicas: 3
    variables:
    - name: controlPlaneClass
      value: large
    - name: placement
      value:
        failureDomains:
        - name: eu-west-1a
          machineSpec: {subnet: {id: subnet-a}}
          controlPlaneMachineSpec: {subnet: {id: subnet-a}}
        - name: eu-west-1b
          machineSpec: {subnet: {id: subnet-b}}
          controlPlaneMachineSpec: {subnet: {id: subnet-b}}
        - name: eu-west-1c
          machineSpec: {subnet: {id: subnet-c}}
          controlPlaneMachineSpec: {subnet: {id: subnet-c}}
        workerPools:
        - {name: general, class: worker, replicas: 6}
