# Declare every zone of the location: one that is left out stays open to the control plane.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: azure
spec:
  topology:
    classRef:
      name: azure
    version: v1.34.0
    controlPlane:
      replicas: 3
    variables:
    - name: controlPlaneClass
      value: large
    - name: placement
      value:
        failureDomains:
        - name: "1"
        - name: "2"
        - name: "3"
          machineSpec: {vmSize: Standard_D2as_v5}
        workerPools:
        - {name: general, class: worker, replicas: 6}
