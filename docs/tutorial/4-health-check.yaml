apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  topology:
    classRef: {name: dev}
    version: v1.34.0
    controlPlane: {replicas: 1}
    variables:
    - name: placement
      value:
        rollout: {order: [c]}
        failureDomains:
        - {name: a, controlPlane: false, nodeLabels: {example.com/rack: rack-a}}
        - {name: b, controlPlane: false, nodeLabels: {example.com/rack: rack-b}}
        - {name: c, controlPlane: false, nodeLabels: {example.com/rack: rack-c}}
        workerPools:
        - name: db
          class: worker
          replicas: 6
          machineDeployment:
            healthCheck:
              checks:
                unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 20}]
