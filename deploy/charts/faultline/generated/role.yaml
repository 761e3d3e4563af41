---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: faultline
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - bootstrap.cluster.x-k8s.io
  resources:
  - eksconfigtemplates
  - k0sworkerconfigtemplates
  - kthreesconfigtemplates
  - kubeadmconfigtemplates
  - nodeadmconfigtemplates
  - rke2configtemplates
  - talosconfigtemplates
  verbs:
  - get
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusterclasses
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machinedeployments
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters/status
  verbs:
  - patch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machinedeployments/scale
  - machinesets/scale
  verbs:
  - update
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machines
  verbs:
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machinesets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - controlplane.cluster.x-k8s.io
  resources:
  - k0scontrolplanetemplates
  - k0smotroncontrolplanetemplates
  - kamajicontrolplanetemplates
  - kthreescontrolplanes
  - kthreescontrolplanetemplates
  - kubeadmcontrolplanetemplates
  - rke2controlplanes
  - rke2controlplanetemplates
  - taloscontrolplanes
  - taloscontrolplanetemplates
  verbs:
  - get
  - patch
- apiGroups:
  - controlplane.cluster.x-k8s.io
  resources:
  - kubeadmcontrolplanes
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - awsmachines
  - azuremachines
  - devmachines
  - dockermachines
  - gcpmachines
  - harvestermachines
  - hcloudmachines
  - hetznerbaremetalmachines
  - ibmpowervsmachines
  - ibmvpcmachines
  - kubevirtmachines
  - linodemachines
  - lxcmachines
  - metal3machines
  - nutanixclusters
  - nutanixmachines
  - ocimachines
  - openstackmachines
  - proxmoxmachines
  - scalewaymachines
  - vspheremachines
  verbs:
  - get
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - awsmachinetemplates
  - azuremachinetemplates
  - devmachinetemplates
  - dockermachinetemplates
  - gcpmachinetemplates
  - harvestermachinetemplates
  - hcloudmachinetemplates
  - hetznerbaremetalmachinetemplates
  - ibmpowervsmachinetemplates
  - ibmvpcmachinetemplates
  - kubevirtmachinetemplates
  - linodemachinetemplates
  - lxcmachinetemplates
  - metal3machinetemplates
  - nutanixmachinetemplates
  - ocimachinetemplates
  - openstackmachinetemplates
  - proxmoxmachinetemplates
  - scalewaymachinetemplates
  - vspheremachinetemplates
  verbs:
  - get
  - patch
- apiGroups:
  - vmware.infrastructure.cluster.x-k8s.io
  resources:
  - vspheremachines
  verbs:
  - get
- apiGroups:
  - vmware.infrastructure.cluster.x-k8s.io
  resources:
  - vspheremachinetemplates
  verbs:
  - get
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: faultline
  namespace: faultline-system
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - update
