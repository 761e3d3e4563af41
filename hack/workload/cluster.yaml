# The Cluster whose workload cluster `make local WORKLOAD=1` starts.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  topology:
    classRef:
      name: hosted
    version: v1.34.0
    variables:
    - name: placement
      value:
        failureDomains: [{name: a}, {name: b}, {name: c}]
        workerPools:
        - {name: p, class: worker, replicas: 3}
