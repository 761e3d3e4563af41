# The parts of a ClusterClass for Scaleway that matter to placement. For a working cluster,
# add the last patch to the provider's own class.
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2
kind: ScalewayClusterTemplate
metadata:
  name: scaleway
spec:
  template:
    spec:
      projectID: 11111111-1111-1111-1111-111111111111
      region: fr-par
      scalewaySecretName: scaleway
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2
kind: ScalewayMachineTemplate
metadata:
  name: scaleway
spec:
  template:
    spec:
      commercialType: PRO2-S
      image: {name: kubernetes-v1.34.0}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: scaleway
spec:
  template:
    spec:
      kubeadmConfigSpec:
        preKubeadmCommands: [swapoff -a]
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: scaleway
spec:
  template:
    spec:
      preKubeadmCommands: [swapoff -a]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: scaleway
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2, kind: ScalewayClusterTemplate, name: scaleway}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: scaleway}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2, kind: ScalewayMachineTemplate, name: scaleway}
  workers:
    machineDeployments:
    - class: worker
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: scaleway}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2, kind: ScalewayMachineTemplate, name: scaleway}
  patches:
  - name: faultline
    external:
      discoverVariablesExtension: discover-variables.faultline
      generatePatchesExtension: generate-patches.faultline
      validateTopologyExtension: validate-topology.faultline
      settings:
        domainMachineFields: commercialType
