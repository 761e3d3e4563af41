package admission_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestAdmissionSaysWhatAProviderCannotDo(t *testing.T) {
	for provider, want := range map[string]string{
		"Proxmox": "the control plane does not follow the evacuation: faultline cannot choose its domains on ProxmoxClusterTemplate; set allowedNodes in each domain's controlPlaneMachineSpec",
		"Azure":   "on Azure the control plane may also use the zones that are not declared (3); if the location has them, declare them with controlPlane: false",
	} {
		w := admissiontest.New(t, fixture.Class(provider, ""))
		c := manifest{Placement: "failureDomains: [{name: '1'}, {name: '2'}]"}
		w.Apply(c)
		assert.Contains(t, strings.Join(w.Apply(evacuated(c, "1")), "\n"), want)
	}
}

func TestANewZoneIsWarnedOfAndAnEvacuationIsNot(t *testing.T) {
	for provider, want := range map[string]string{
		"AWS":     "add a subnet there to controlPlaneLoadBalancer.subnets",
		"GCP":     "GCP's provider ignores a name that is not a zone of the cluster's region",
		"VSphere": "needs spec.controlPlane: true and the label topology.kubernetes.io/zone=<its name>",
	} {
		w, c := admissiontest.New(t, fixture.Class(provider, "")), manifest{Placement: abc}
		assert.Contains(t, strings.Join(w.Apply(c), "\n"), want)
		assert.NotContains(t, strings.Join(append(w.Apply(evacuated(c, "a")), w.Apply(c)...), "\n"), want)
	}
}

func TestAnEvacuationNamesHetznersLoadBalancer(t *testing.T) {
	w := admissiontest.New(t, fixture.Class("Hetzner", ""))
	assert.Contains(t, w.Apply(evacuated(manifest{Placement: "failureDomains: [{name: fsn1}, {name: hel1}]"}, "fsn1"))[0], "cannot move Hetzner's load balancer")
}

func TestGCPWarnsOfAChangeToALiveTemplate(t *testing.T) {
	w := admissiontest.New(t, fixture.Class("GCP", "{default: small, classes: [{name: small}, {name: large, machineSpec: {instanceType: large}}]}"))
	w.Apply(manifest{Placement: abc})
	assert.Contains(t, w.Apply(manifest{Placement: abc, Variables: "{name: controlPlaneClass, value: large}"})[0], "stalls the whole topology")
}

func TestAdmissionRefusesWhatAProviderCannotDo(t *testing.T) {
	on := func(provider string) *admissiontest.World {
		return admissiontest.New(t, fixture.Class(provider, ""))
	}
	on("GCP").AssertRefused(manifest{Placement: abc, Workers: "{name: md, class: worker}"}.Object(), entries+"[md].failureDomain: Required value: GCP's provider loses a machine "+
		"with no domain when the control plane's first zone changes; give this MachineDeployment a failureDomain, and while any such machine exists say controlPlane: false on every domain [Unsupported]")
	on("Azure").AssertRefused(manifest{Placement: "failureDomains: [{name: eastus-1}]"}.Object(),
		value+`.failureDomains[eastus-1].name: Invalid value: "eastus-1": Azure names a zone by its number alone; use "1", "2" or "3", in quotes [Unsupported]`)
	on("VSphere").AssertRefused(manifest{Placement: "failureDomains: [{name: a/b}]"}.Object(), value+`.failureDomains[a/b].name: Invalid value: "a/b": vSphere selects the `+
		"control plane's zones by a label, whose value this cannot be; use the zone's name, of at most 63 characters, or say controlPlane: false [Unsupported]")

	class := fixture.Class("Nutanix", "")
	class.Spec.Patches[0].External.Settings = map[string]string{"domainMachineFields": "subnet"}
	admissiontest.New(t, class).AssertRefused(manifest{Placement: `failureDomains: [{name: a, machineSpec: {subnet: [], image: {}},
		nutanix: {cluster: {type: name, name: pe}, subnets: [{type: name, name: s}]}}]`}.Object(),
		value+".failureDomains[a].machineSpec.image: Forbidden: not in the ClusterClass's domainMachineFields; use one of: subnet [FieldNotOffered]",
		value+".failureDomains[a].machineSpec.subnet: Forbidden: the domain's nutanix block decides this; remove it here [NutanixDomain]")
}
