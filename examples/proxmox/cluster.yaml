apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: proxmox
spec:
  topology:
    classRef:
      name: proxmox
    version: v1.34.0
    controlPlane:
      replicas: 3
    variables:
    - name: placement
      value:
        labelNodes: true
        # Proxmox ignores a Machine's domain, so each domain names its hosts, and the control plane is left to the ClusterClass.
        failureDomains:
        - {name: rack-1, controlPlane: false, machineSpec: {allowedNodes: [pve-1]}}
        - {name: rack-2, controlPlane: false, machineSpec: {allowedNodes: [pve-2]}}
        - {name: rack-3, controlPlane: false, machineSpec: {allowedNodes: [pve-3]}}
        workerPools:
        - {name: general, class: worker, replicas: 6}
