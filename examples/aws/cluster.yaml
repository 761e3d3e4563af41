# On AWS the control plane follows the ClusterClass's subnets, so the domains are for workers only.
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
          controlPlane: false
          machineSpec: {subnet: {id: subnet-a}}
        - name: eu-west-1b
          controlPlane: false
          machineSpec: {subnet: {id: subnet-b}}
        - name: eu-west-1c
          controlPlane: false
          machineSpec: {subnet: {id: subnet-c}}
        workerPools:
        - {name: general, class: worker, replicas: 6}
