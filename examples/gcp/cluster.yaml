apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: gcp
spec:
  topology:
    classRef:
      name: gcp
    version: v1.34.0
    controlPlane:
      replicas: 3
    variables:
    - name: controlPlaneClass
      value: large
    - name: placement
      value:
        failureDomains:
        - name: us-central1-a
        - name: us-central1-b
        - name: us-central1-c
        - name: us-central1-f
          controlPlane: false
          machineSpec: {instanceType: e2-standard-2}
        workerPools:
        - {name: general, class: worker, replicas: 6}
