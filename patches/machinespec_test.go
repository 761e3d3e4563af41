package patches_test

import (
	"testing"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

func TestADomainsMachineSpecReachesItsWorkersAlone(t *testing.T) {
	machine := func(spec string) hooktest.Template {
		return hooktest.Infrastructure("AWSMachineTemplate", "v1beta2", spec)
	}
	caller.AssertPatched(t, hooktest.Topology{
		Settings: map[string]string{"domainMachineFields": "subnet, rootVolume.size,\n"},
		Variables: hooktest.Placement(`workerPools: [{name: p, class: worker, replicas: 2}],
			failureDomains: [{name: a, machineSpec: {subnet: {id: s-a}, rootVolume: {size: 9007199254740993}}}, {name: b}]`),
		Cluster: hooktest.Infrastructure("AWSClusterTemplate", "v1beta2", ""),
		Machine: machine("{ami: {id: i}, subnet: {filters: [{name: tag}]}, rootVolume: {size: 8, encrypted: true}}"),
		Workers: []hooktest.Worker{{Name: "p-a", Pool: "p", Domain: "a"}, {Name: "p-b", Pool: "p", Domain: "b"}, {Name: "bare", Domain: "a", Machine: machine("")}},
	}, hooktest.Changes{
		"p-a/machine":  machine("{ami: {id: i}, subnet: {id: s-a}, rootVolume: {size: 9007199254740993, encrypted: true}}"),
		"bare/machine": machine("{subnet: {id: s-a}, rootVolume: {size: 9007199254740993}}"),
	})
}

func TestAMachineSpecIsKeptToTheOfferedFields(t *testing.T) {
	const at = domains + "[a].machineSpec"
	topology := hooktest.Topology{Variables: hooktest.Domains("[{name: a, machineSpec: {image: x}}]")}
	caller.AssertRefused(t, topology, at+".image: Forbidden: the ClusterClass lets a domain set no field; have its author list this one in the setting domainMachineFields [FieldNotOffered]")

	topology.Settings = map[string]string{"domainMachineFields": "subnet,disk.size,net.id"}
	topology.Variables = hooktest.Domains("[{name: a, machineSpec: {subnets: [], subnet: {id: null}, disk: {size: 1, key: k}, net: 1, disk.size: 2}}]")
	const choices = "use one of: disk.size, net.id, subnet [FieldNotOffered]"
	caller.AssertRefused(t, topology,
		at+`.disk.key: Forbidden: not in the ClusterClass's domainMachineFields; `+choices,
		at+`.net: Forbidden: not in the ClusterClass's domainMachineFields; `+choices,
		at+`.subnet.id: Forbidden: kubectl apply may strip a null, so it would remove the field only sometimes; give a value, or leave the field out [InvalidVariable]`,
		at+`.subnets: Forbidden: not in the ClusterClass's domainMachineFields; did you mean "subnet"? Otherwise `+choices,
		at+`: Invalid value: "disk.size": a key is one field's name; nest the fields in place of joining them with dots [FieldNotOffered]`)

	topology.Settings["domainMachineFields"] = "failureDomain,spec.template.spec.subnet"
	caller.AssertRefused(t, topology,
		`settings[domainMachineFields]: Invalid value: "failureDomain": this would overwrite the Machine's domain; remove it [ReverseFailureDomain]`,
		`settings[domainMachineFields]: Invalid value: "spec.template.spec.subnet": not a field under a machine template's spec.template.spec; write them as in subnet,rootVolume.size [InvalidSettings]`)
}
