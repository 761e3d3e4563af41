package hooktest

import (
	"fmt"
	"strings"
)

// Large is the costly case: every feature is on, and both templates of every worker are patched.
func Large(mds int) Topology {
	var declared, pools []string
	for i := range mds / 5 {
		pools = append(pools, fmt.Sprintf("{name: p%d, class: worker, replicas: 10}", i))
	}
	for i := range 6 {
		declared = append(declared, fmt.Sprintf(`{name: fd%[1]d, storageGroup: 1, machineSpec: {memorySize: 1%[1]dGi}, nodeLabels: {topology.kubernetes.io/zone: dc%[1]d, example.com/rack: r%[1]d},
			nutanix: {cluster: {type: name, name: pe%[1]d}, subnets: [{type: name, name: vlan%[1]d}]}}`, i))
	}
	t := Topology{
		Settings: Classes(`
default: standard
classes:
- name: standard
- name: large
  machineSpec: {vcpuSockets: 8, memorySize: 32Gi}
  controlPlaneSpec: {rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}}`),
		Evacuate:  "fd5",
		Variables: Placement("enableStorageGroups: true, failureDomains: ["+strings.Join(declared, ",")+"], workerPools: ["+strings.Join(pools, ",")+"]").With("controlPlaneClass", "large"),
		Cluster: NutanixCluster(`{controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}, failureDomains: [],
			prismCentral: {address: prism.example.com, port: 9440, insecure: false, credentialRef: {kind: Secret, name: prism}}}`),
		ControlPlane: KubeadmControlPlane(`{"kubeadmConfigSpec":` + string(JSON(kubeadmConfig)) + `}`),
		Machine: NutanixMachine(`{bootType: legacy, image: {type: name, name: ubuntu-24.04-kubernetes-v1.34.0},
			cluster: {type: name, name: pe}, subnet: [{type: name, name: vlan}], project: {type: name, name: platform},
			memorySize: 4Gi, systemDiskSize: 40Gi, vcpuSockets: 2, vcpusPerSocket: 1, additionalCategories: [{key: team, value: platform}]}`),
	}
	bootstrap := KubeadmConfig("v1beta2", string(JSON(kubeadmConfig)))
	for i := range mds {
		w := Worker{Name: fmt.Sprintf("p%d-fd%d", i/5, i%5), Domain: fmt.Sprint("fd", i%5), Bootstrap: bootstrap}
		if i/5 < len(pools) {
			w.Pool = fmt.Sprint("p", i/5)
		}
		t.Workers = append(t.Workers, w)
	}
	t.Settings["domainMachineFields"] = "memorySize"
	return t
}

const kubeadmConfig = `
joinConfiguration:
  nodeRegistration:
    name: '{{ ds.meta_data.hostname }}'
    kubeletExtraArgs:
    - {name: cloud-provider, value: external}
    - {name: eviction-hard, value: 'memory.available<200Mi,nodefs.available<10%,imagefs.available<15%'}
    - {name: node-labels, value: example.com/team=platform}
    - {name: tls-min-version, value: VersionTLS13}
files:
- path: /etc/containerd/certs.d/_default/hosts.toml
  owner: root:root
  permissions: '0644'
  content: |
    [host."https://mirror.example.com"]
      capabilities = ["pull", "resolve"]
preKubeadmCommands:
- hostnamectl set-hostname '{{ ds.meta_data.hostname }}'
- systemctl restart containerd
postKubeadmCommands:
- touch /run/node-joined
users:
- name: admin
  lockPassword: true
  sudo: ALL=(ALL) NOPASSWD:ALL
  sshAuthorizedKeys: [ssh-ed25519 AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA admin@example.com]
verbosity: 2
`

// Oversized is within every limit on what users write, and needs 100 kB of patch for each worker.
func Oversized(mds int) Topology {
	t := Topology{
		Settings:  map[string]string{"domainMachineFields": "userData"},
		Variables: Domains("[{name: a, machineSpec: {userData: " + strings.Repeat("x", 100_000) + "}}]"),
	}
	for i := range mds {
		t.Workers = append(t.Workers, Worker{Name: fmt.Sprint("md", i), Domain: "a"})
	}
	return t
}
