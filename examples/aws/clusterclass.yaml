# The parts of a ClusterClass for AWS that matter to placement. For a working cluster,
# add the last patch to the provider's own class.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSClusterTemplate
metadata:
  name: aws
spec:
  template:
    spec:
      region: eu-west-1
      network:
        vpc: {id: vpc-example}
        subnets: [{id: subnet-a}, {id: subnet-b}, {id: subnet-c}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: aws
spec:
  template:
    spec:
      instanceType: m6i.large
      iamInstanceProfile: nodes.cluster-api-provider-aws.sigs.k8s.io
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: aws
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
  name: aws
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
  name: aws
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSClusterTemplate, name: aws}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: aws}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: aws}
  workers:
    machineDeployments:
    - class: worker
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: aws}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: aws}
  patches:
  - name: faultline
    external:
      discoverVariablesExtension: discover-variables.faultline
      generatePatchesExtension: generate-patches.faultline
      validateTopologyExtension: validate-topology.faultline
      settings:
        domainMachineFields: subnet
        controlPlaneClasses: |
          default: standard
          classes:
          - name: standard
          - name: large
            machineSpec: {instanceType: m6i.2xlarge}
