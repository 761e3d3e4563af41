# The parts of a ClusterClass for a vSphere supervisor that matter to placement. For a working cluster,
# add the last patch to the provider's own class.
apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereClusterTemplate
metadata:
  name: vsphere-supervisor
spec:
  template:
    spec:
      controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}
---
apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereMachineTemplate
metadata:
  name: vsphere-supervisor
spec:
  template:
    spec:
      imageName: ubuntu-kubernetes-v1.34.0
      className: best-effort-medium
      storageClass: standard
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: vsphere-supervisor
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
  name: vsphere-supervisor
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
  name: vsphere-supervisor
spec:
  infrastructure:
    templateRef: {apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereClusterTemplate, name: vsphere-supervisor}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: vsphere-supervisor}
    machineInfrastructure:
      templateRef: {apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereMachineTemplate, name: vsphere-supervisor}
  workers:
    machineDeployments:
    - class: worker
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: vsphere-supervisor}
      infrastructure:
        templateRef: {apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereMachineTemplate, name: vsphere-supervisor}
  patches:
  - name: faultline
    external:
      discoverVariablesExtension: discover-variables.faultline
      generatePatchesExtension: generate-patches.faultline
      validateTopologyExtension: validate-topology.faultline
      settings:
        domainMachineFields: storageClass
        controlPlaneClasses: |
          default: standard
          classes:
          - name: standard
          - name: large
            machineSpec: {className: guaranteed-large}
