# Each domain is a Zone with the label topology.kubernetes.io/zone=<its name>.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: vsphere-supervisor
spec:
  topology:
    classRef:
      name: vsphere-supervisor
    version: v1.34.0
    controlPlane:
      replicas: 3
    variables:
    - name: controlPlaneClass
      value: large
    - name: placement
      value:
        failureDomains:
        - name: zone-a
          machineSpec: {storageClass: all-flash}
        - name: zone-b
        - name: zone-c
        workerPools:
        - {name: general, class: worker, replicas: 6}
