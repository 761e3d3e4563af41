package patches

// AWS has no field for the control plane's zones: they are those of the load balancer's subnets.
var aws = provider{
	machines:           map[string]machine{"AWSMachineTemplate": {publishesCapacity: true}},
	controlPlaneAdvice: "choose them with controlPlaneLoadBalancer.subnets or network.subnets in the ClusterClass's cluster template",
	replacedFields:     []string{"ami", "subnet"},
}
