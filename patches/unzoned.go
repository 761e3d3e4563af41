package patches

// These providers ignore a Machine's domain, and publish none.
var (
	// The provider's source was read at 38e3ded.
	proxmox = providerWithoutDomains("Proxmox", "Its v1alpha2 CRDs", "ProxmoxMachineTemplate", machine{placedBy: []string{"allowedNodes"}}).with(ProviderQuirks{
		Stalls: "up to v0.9.0, Proxmox's provider refuses Cluster API's dry run of a change to a ProxmoxMachineTemplate that is in use, " + stallsTopology,
	})
	ibmVPC     = providerWithoutDomains("IBM VPC", onlyRead, "IBMVPCMachineTemplate", machine{placedBy: []string{"zone"}, publishesCapacity: true})
	ibmPowerVS = providerWithoutDomains("IBM PowerVS", onlyRead, "IBMPowerVSMachineTemplate", machine{placedBy: []string{"workspace", "serviceInstance", "serviceInstanceID"}, publishesCapacity: true})
	incus      = providerWithoutDomains("Incus", onlyRead, "LXCMachineTemplate", machine{placedBy: []string{"target"}})
	linode     = providerWithoutDomains("Linode", onlyRead, "LinodeMachineTemplate", machine{placedBy: []string{"region", "placementGroupRef"}})
	kubeVirt   = providerWithoutDomains("KubeVirt", onlyRead, "KubevirtMachineTemplate", machine{publishesCapacity: true, placedBy: []string{
		"virtualMachineTemplate.spec.template.spec.nodeSelector", "virtualMachineTemplate.spec.template.spec.affinity",
	}})
)

func providerWithoutDomains(name, tested, kind string, m machine) provider {
	return provider{
		manual:   manual{name, "providers-that-ignore-a-machines-domain", "", tested},
		machines: map[string]machine{kind: m}, controlPlaneAdvice: "set " + m.placedBy[0] + " in each domain's controlPlaneMachineSpec",
	}
}

func (p provider) with(quirks ProviderQuirks) provider {
	p.quirks = quirks
	return p
}

// These follow a Machine's domain, but offer the control plane all that they have.
var (
	oci = provider{
		// The provider's source was read at f917d3c.
		manual: manual{"OCI", "", "", onlyRead}, machines: map[string]machine{"OCIMachineTemplate": {
			pins: []string{"dedicatedVmHostId", "capacityReservationId", "computeClusterId"}, pinsUnless: "the domains are fault domains of one availability domain",
		}},
		controlPlaneAdvice: placeByWebhook, statusLagHint: `OCI's domains are named "1", "2" and "3"`,
	}
	harvester = provider{
		// The provider's source was read at e9cb1f8.
		manual: manual{"Harvester", "", "", onlyRead}, machines: map[string]machine{"HarvesterMachineTemplate": {}},
		controlPlaneAdvice: placeByWebhook, statusLagHint: "Harvester offers only the zones that its hosts are labelled with",
	}
)
