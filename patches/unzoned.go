package patches

// These providers ignore a Machine's domain, and publish none.
var (
	proxmox    = unzoned("ProxmoxMachineTemplate", machine{placedBy: []string{"allowedNodes"}})
	ibmVPC     = unzoned("IBMVPCMachineTemplate", machine{placedBy: []string{"zone"}, capacity: true})
	ibmPowerVS = unzoned("IBMPowerVSMachineTemplate", machine{placedBy: []string{"workspace", "serviceInstance"}, capacity: true})
	incus      = unzoned("LXCMachineTemplate", machine{placedBy: []string{"target"}})
	linode     = unzoned("LinodeMachineTemplate", machine{placedBy: []string{"region", "placementGroupRef"}})
	kubeVirt   = unzoned("KubevirtMachineTemplate", machine{capacity: true, placedBy: []string{
		"virtualMachineTemplate.spec.template.spec.nodeSelector", "virtualMachineTemplate.spec.template.spec.affinity",
	}})
)

func unzoned(kind string, m machine) provider {
	return provider{machines: map[string]machine{kind: m}, instead: "place the control plane with " + m.placedBy[0] + " in its machine template"}
}

// These follow a Machine's domain, but offer the control plane all that they have.
var (
	oci       = provider{machines: map[string]machine{"OCIMachineTemplate": {}}, instead: `allow for its Machines in any of the provider's "1", "2" and "3"`}
	harvester = provider{machines: map[string]machine{"HarvesterMachineTemplate": {}}, instead: "allow for its Machines in any zone that a Harvester host is labelled with"}
)
