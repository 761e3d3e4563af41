# The parts of a ClusterClass for vSphere (govmomi) that matter to placement. For a working cluster,
# add the last patch to the provider's own class.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereClusterTemplate
metadata:
  name: vsphere
spec:
  template:
    spec:
      controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}
      server: vcenter.example.com
      identityRef: {kind: Secret, name: vcenter-credentials}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereMachineTemplate
metadata:
  name: vsphere
spec:
  template:
    spec:
      template: ubuntu-kubernetes-v1.34.0
      numCPUs: 2
      memoryMiB: 8192
      network:
        devices: [{networkName: kubernetes, dhcp4: true}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereMachineTemplate
metadata:
  name: vsphere-gpu
spec:
  template:
    spec:
      template: ubuntu-kubernetes-v1.34.0
      numCPUs: 2
      memoryMiB: 8192
      network:
        devices: [{networkName: kubernetes, dhcp4: true}]
      pciDevices: [{vGPUProfile: grid_a100-20c}]
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: vsphere
spec:
  template:
    spec:
      kubeadmConfigSpec:
        initConfiguration: &external-cloud
          nodeRegistration:
            kubeletExtraArgs:
            - {name: cloud-provider, value: external}
        joinConfiguration: *external-cloud
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: vsphere
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
          - {name: cloud-provider, value: external}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: vsphere
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereClusterTemplate, name: vsphere}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: vsphere}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereMachineTemplate, name: vsphere}
  workers:
    machineDeployments:
    - class: worker
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: vsphere}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereMachineTemplate, name: vsphere}
    - class: gpu-worker
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: vsphere}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereMachineTemplate, name: vsphere-gpu}
  patches:
  - name: faultline
    external:
      discoverVariablesExtension: discover-variables.faultline
      generatePatchesExtension: generate-patches.faultline
      validateTopologyExtension: validate-topology.faultline
      settings:
        domainMachineFields: storagePolicyName
        controlPlaneClasses: |
          default: standard
          classes:
          - name: standard
          - name: large
            machineSpec: {numCPUs: 8, memoryMiB: 32768}
