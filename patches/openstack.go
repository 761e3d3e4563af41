package patches

var openStack = provider{
	machines:      map[string]machine{"OpenStackMachineTemplate": {publishesCapacity: true}},
	patchCluster:  setNamesAt("controlPlaneAvailabilityZones"),
	listedDomains: namesAt("controlPlaneAvailabilityZones"),
	statusLagHint: "after v0.14, OpenStack's provider reads the control plane's zones only while the OpenStackCluster's status.failureDomains is empty; " +
		"for a later change to count, remove that field with kubectl edit --subresource=status",
	quirks:         ProviderQuirks{KeepsDomains: true},
	replacedFields: []string{"flavor", "image", "rootVolume.availabilityZone", "serverGroup"},
}
