# The parts of a ClusterClass for Azure that matter to placement. For a working cluster,
# add the last patch to the provider's own class.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterTemplate
metadata:
  name: azure
spec:
  template:
    spec:
      location: westeurope
      identityRef: {kind: AzureClusterIdentity, name: cluster-identity}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: azure
spec:
  template:
    spec:
      vmSize: Standard_D2s_v5
      osDisk: {osType: Linux, diskSizeGB: 128}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: azure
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
  name: azure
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
  name: azure
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, name: azure}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: azure}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: azure}
  workers:
    machineDeployments:
    - class: worker
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: azure}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: azure}
  patches:
  - name: faultline
    external:
      discoverVariablesExtension: discover-variables.faultline
      generatePatchesExtension: generate-patches.faultline
      validateTopologyExtension: validate-topology.faultline
      settings:
        domainMachineFields: vmSize
        controlPlaneClasses: |
          default: standard
          classes:
          - name: standard
          - name: large
            machineSpec: {vmSize: Standard_D8s_v5}
