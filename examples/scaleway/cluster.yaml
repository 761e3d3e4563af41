apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: scaleway
spec:
  topology:
    classRef:
      name: scaleway
    version: v1.34.0
    controlPlane:
      replicas: 3
    variables:
    - name: placement
      value:
        failureDomains:
        - name: fr-par-1
        - name: fr-par-2
        - name: fr-par-3
          machineSpec: {commercialType: POP2-2C-8G}
        workerPools:
        - {name: general, class: worker, replicas: 6}
        # The last zone's server type does not reach this pool.
        - {name: large, class: worker, replicas: 3, domainMachineSpec: false}
