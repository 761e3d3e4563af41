# Two storage nodes in each of three fault groups. See docs/storage.md.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: storage
spec:
  topology:
    classRef:
      name: dev
    version: v1.34.0
    controlPlane:
      replicas: 3
    variables:
    - name: placement
      value:
        enableStorageGroups: true
        failureDomains:
        - {name: rack-1, storageGroup: 1}
        - {name: rack-2, storageGroup: 2}
        - {name: rack-3, storageGroup: 3}
        workerPools:
        - name: storage
          class: worker
          replicasPerDomain: 2
          machineDeployment:
            metadata:
              labels: {node-role.kubernetes.io/storage: ""}
            rollout:
              strategy: {type: OnDelete}
