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
        # Proxmox ignores a Machine's domain, so each domain names its hosts for the workers and for the control plane.
        failureDomains:
        - {name: rack-1, machineSpec: {allowedNodes: [pve-1]}, controlPlaneMachineSpec: {allowedNodes: [pve-1]}}
        - {name: rack-2, machineSpec: {allowedNodes: [pve-2]}, controlPlaneMachineSpec: {allowedNodes: [pve-2]}}
        - {name: rack-3, machineSpec: {allowedNodes: [pve-3]}, controlPlaneMachineSpec: {allowedNodes: [pve-3]}}
        workerPools:
        - {name: general, class: worker, replicas: 6}
