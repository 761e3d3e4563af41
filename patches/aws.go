package patches

import corev1 "k8s.io/api/core/v1"

// AWS has no field for the control plane's zones: it offers those that its load balancer reaches.
var aws = provider{
	// The provider's source was read at 2cf09d7.
	manual: manual{"AWS", "aws", "", "Its v1beta2 CRDs"},
	machines: map[string]machine{"AWSMachineTemplate": {
		publishesCapacity: true, zonal: []string{"subnet"}, zoneLabels: []string{corev1.LabelTopologyZone, "topology.ebs.csi.aws.com/zone"},
		pins: []string{"subnet.id", "networkInterfaces", "hostID", "capacityReservationId"},
	}},
	controlPlaneAdvice: placeByWebhook,
	statusLagHint: "on AWS a control-plane Machine goes only to a zone that the API server's load balancer reaches; if the Cluster's status.failureDomains lacks one, " +
		"add a subnet there to controlPlaneLoadBalancer.subnets in the ClusterClass's cluster template, or to network.subnets if that list is empty",
	replacedFields: []string{"ami", "subnet"},
}
