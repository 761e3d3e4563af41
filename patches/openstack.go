package patches

var openStack = provider{
	machines:       map[string]machine{"OpenStackMachineTemplate": {publishesCapacity: true, zonal: []string{"ports", "rootVolume.availabilityZone.name"}}},
	manual:         manual{"OpenStack", "openstack", "controlPlaneAvailabilityZones", "v1beta2, `e52de58`"},
	takesAnyDomain: true,
	patchCluster:   setNamesAt("controlPlaneAvailabilityZones"),
	listedDomains:  namesAt("controlPlaneAvailabilityZones"),
	statusLagHint: "after v0.14, OpenStack's provider reads the control plane's zones only while the OpenStackCluster's status.failureDomains is empty; " +
		placeByWebhook,
	quirks:         ProviderQuirks{KeepsDomains: true},
	replacedFields: []string{"flavor", "image", "rootVolume.availabilityZone", "serverGroup"},
}
