# Each domain is a VSphereDeploymentZone with the label topology.kubernetes.io/zone=<its name>.
# Two of the three have GPUs.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: vsphere
spec:
  topology:
    classRef:
      name: vsphere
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
          machineSpec: {storagePolicyName: all-flash}
        - name: zone-b
        - name: zone-c
        workerPools:
        - {name: general, class: worker, replicas: 6}
        - {name: gpu, class: gpu-worker, replicas: 4, failureDomains: [zone-a, zone-b]}
