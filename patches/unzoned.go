package patches

// These providers ignore a Machine's domain, and publish none.
var (
	proxmox    = providerWithoutDomains("ProxmoxMachineTemplate", machine{placedBy: []string{"allowedNodes"}})
	ibmVPC     = providerWithoutDomains("IBMVPCMachineTemplate", machine{placedBy: []string{"zone"}, publishesCapacity: true})
	ibmPowerVS = providerWithoutDomains("IBMPowerVSMachineTemplate", machine{placedBy: []string{"workspace", "serviceInstance"}, publishesCapacity: true})
	incus      = providerWithoutDomains("LXCMachineTemplate", machine{placedBy: []string{"target"}})
	linode     = providerWithoutDomains("LinodeMachineTemplate", machine{placedBy: []string{"region", "placementGroupRef"}})
	kubeVirt   = providerWithoutDomains("KubevirtMachineTemplate", machine{publishesCapacity: true, placedBy: []string{
		"virtualMachineTemplate.spec.template.spec.nodeSelector", "virtualMachineTemplate.spec.template.spec.affinity",
	}})
)

func providerWithoutDomains(kind string, m machine) provider {
	return provider{machines: map[string]machine{kind: m}, controlPlaneAdvice: "place the control plane with " + m.placedBy[0] + " in its machine template"}
}

// These follow a Machine's domain, but offer the control plane all that they have.
var (
	oci       = provider{machines: map[string]machine{"OCIMachineTemplate": {}}, controlPlaneAdvice: `allow for its Machines in any of the provider's "1", "2" and "3"`}
	harvester = provider{machines: map[string]machine{"HarvesterMachineTemplate": {}}, controlPlaneAdvice: "allow for its Machines in any zone that a Harvester host is labelled with"}
)
