# The parts of a Hetzner ClusterClass that matter to placement. For a working cluster, add the
# last patch to the provider's own class, which also installs Kubernetes on the machines.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HetznerClusterTemplate
metadata:
  name: hetzner
spec:
  template:
    spec:
      controlPlaneRegions: [fsn1]
      controlPlaneEndpoint: {host: "", port: 443}
      controlPlaneLoadBalancer: {region: fsn1}
      hetznerSecretRef:
        name: hetzner
        key: {hcloudToken: hcloud, hetznerRobotUser: robot-user, hetznerRobotPassword: robot-password}
      sshKeys:
        hcloud: [{name: platform}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HCloudMachineTemplate
metadata:
  name: hetzner
spec:
  template:
    spec:
      type: cpx32
      imageName: ubuntu-24.04
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HetznerBareMetalMachineTemplate
metadata:
  name: hetzner
spec:
  template:
    spec:
      installImage:
        image: {path: /root/.oldroot/nfs/images/Ubuntu-2404-noble-amd64-base.tar.gz}
        partitions:
        - {mount: /boot/efi, fileSystem: esp, size: 512M}
        - {mount: /, fileSystem: ext4, size: all}
      sshSpec:
        secretRef:
          name: robot-ssh
          key: {name: sshkey-name, publicKey: ssh-publickey, privateKey: ssh-privatekey}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: hetzner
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
  name: hetzner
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
  name: hetzner
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: HetznerClusterTemplate, name: hetzner}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: hetzner}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: HCloudMachineTemplate, name: hetzner}
  workers:
    machineDeployments:
    - class: worker
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: hetzner}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: HCloudMachineTemplate, name: hetzner}
  variables:
  - name: image
    required: false
    schema:
      openAPIV3Schema: {type: string, default: ubuntu-24.04}
  - name: hostLabels
    required: false
    schema:
      openAPIV3Schema:
        type: object
        additionalProperties: {type: string}
  patches:
  # For every class. In baremetal it keeps its workers and loses the control plane.
  - name: cloud-image
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: HCloudMachineTemplate
        matchResources:
          controlPlane: true
          machineDeploymentClass: {names: [worker]}
      jsonPatches:
      - {op: add, path: /spec/template/spec/imageName, valueFrom: {variable: image}}
  - name: faultline
    external:
      discoverVariablesExtension: discover-variables.faultline
      generatePatchesExtension: generate-patches.faultline
      validateTopologyExtension: validate-topology.faultline
      settings:
        controlPlaneClasses: |
          default: hcloud
          classes:
          - name: hcloud
          - name: hcloud-large
            machineSpec: {type: cpx52}
            failureDomains: [fsn1, nbg1, hel1]
          - name: baremetal
            machineInfrastructure:
              templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: HetznerBareMetalMachineTemplate, name: hetzner}
            healthCheck:   # a server takes far longer to install and to restart
              checks:
                nodeStartupTimeoutSeconds: 3600
                unhealthyNodeConditions:
                - {type: Ready, status: Unknown, timeoutSeconds: 1200}
                - {type: Ready, status: "False", timeoutSeconds: 1200}
            patches:
            - name: baremetal-image
              definitions:
              - selector: &servers
                  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
                  kind: HetznerBareMetalMachineTemplate
                  matchResources: {controlPlane: true}
                jsonPatches:
                - op: add
                  path: /spec/template/spec/installImage/image
                  valueFrom:
                    template: |
                      name: {{ .image }}
                      url: https://images.example.com/{{ .image }}.tar.gz
            - name: baremetal-hosts
              enabledIf: '{{ if .hostLabels }}true{{ end }}'
              definitions:
              - selector: *servers
                jsonPatches:
                - {op: add, path: /spec/template/spec/hostSelector, value: {}}
                - {op: add, path: /spec/template/spec/hostSelector/matchLabels, valueFrom: {variable: hostLabels}}
