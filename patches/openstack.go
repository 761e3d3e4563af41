package patches

import corev1 "k8s.io/api/core/v1"

var openStack = provider{
	machines: map[string]machine{"OpenStackMachineTemplate": {
		publishesCapacity: true, zonal: []string{"ports", "rootVolume.availabilityZone.name"}, zoneLabels: []string{corev1.LabelTopologyZone, "topology.cinder.csi.openstack.org/zone"},
		pins: []string{"rootVolume.availabilityZone.name", "additionalBlockDevices.storage.volume.availabilityZone.name"},
	}},
	// The provider's source was read at e52de58.
	manual:         manual{"OpenStack", "openstack", "controlPlaneAvailabilityZones", "Its v1beta2 CRDs"},
	takesAnyDomain: true,
	patchCluster:   setNamesAt("controlPlaneAvailabilityZones"),
	listedDomains:  namesAt("controlPlaneAvailabilityZones"),
	statusLagHint: "after v0.14, OpenStack's provider reads the control plane's zones only while the OpenStackCluster's status.failureDomains is empty; " +
		placeByWebhook,
	quirks:         ProviderQuirks{KeepsDomains: true},
	replacedFields: []string{"flavor", "image", "rootVolume.availabilityZone", "serverGroup"},
}
