package plan_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// withControlPlane returns the Dev example's ClusterClass with a control plane of another kind.
func withControlPlane(t *testing.T, kind string) string {
	return strings.ReplaceAll(example(t, "dev/clusterclass.yaml"), "KubeadmControlPlaneTemplate", kind+"Template")
}

const (
	oneDomain    = "failureDomains: [{name: a}]"
	twoDomains   = "failureDomains: [{name: a}, {name: b}]"
	threeDomains = "failureDomains: [{name: a}, {name: b}, {name: c}]"
)

func TestPlanCountsTheMembersThatAreReplaced(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	for _, test := range [][3]string{
		{oneDomain, threeDomains, "(2 of 3, "},
		{"failureDomains: [{name: a}, {name: b}, {name: c}, {name: d}]", "failureDomains: [{name: a}, {name: b}, {name: c}, {name: d, controlPlane: false}]", "(0 to 1 of 3, "},
	} {
		_, text := run(t, "table", []string{class, withPlacement(test[1])}, class, withPlacement(test[0]))
		assert.Contains(t, text, test[2])
	}
}

func TestPlanNamesTheDomainWhoseSettingsReplaceAMember(t *testing.T) {
	class, before := example(t, "proxmox/clusterclass.yaml"), example(t, "proxmox/cluster.yaml")
	after := edit(t, before, "controlPlaneMachineSpec: {allowedNodes: [pve-2]}", "controlPlaneMachineSpec: {allowedNodes: [pve-4]}")
	p, text := run(t, "table", []string{class, after}, class, before)
	assert.Regexp(t, `Quorum survives the loss of any one domain: yes\n(?s:.*)control plane +replaced +3 +the controlPlaneMachineSpec of rack-2\n +\(1 of 3, `, text)
	assert.Contains(t, text, "Machines: 0 created, 1 replaced, 0 deleted.")
	assert.True(t, p.Disruptive())
}

func TestTheVerdictNamesALoadBalancerThatLiesInOneZone(t *testing.T) {
	_, text := run(t, "table", []string{example(t, "scaleway/clusterclass.yaml"), example(t, "scaleway/cluster.yaml")})
	assert.Contains(t, text, "Quorum survives the loss of any one domain: yes, but Scaleway's load balancer lies in one zone")
}

func TestAControlPlaneThatIsNotMovedIsShownWhereItStays(t *testing.T) {
	for class, placement := range map[string]string{
		withControlPlane(t, "K0sControlPlane"): threeDomains,
		example(t, "dev/clusterclass.yaml"):    threeDomains + ", rebalanceControlPlane: false",
	} {
		p, text := run(t, "table", []string{class, withPlacement(placement)}, class, withPlacement(oneDomain))
		assert.Regexp(t, `control plane +3 +- +-\n\nQuorum survives the loss of any one domain: no\n`, text)
		assert.Contains(t, text, "to move it by hand, delete one Machine in a, then one in a, each time")
		assert.False(t, p.Disruptive())
	}
}

func TestAHostedControlPlaneHasNoMachines(t *testing.T) {
	class := regexp.MustCompile(`(?m)^    machineInfrastructure:\n.*\n`).ReplaceAllString(withControlPlane(t, "KamajiControlPlane"), "")
	class = regexp.MustCompile(`(?s)      settings:.*`).ReplaceAllString(class, "")
	for _, cluster := range []string{
		withPlacement(twoDomains),
		edit(t, withPlacement(threeDomains), "{name: c}, spec", "{name: c, annotations: {capi-faultline.github.io/evacuate: 'a,b,c'}}, spec"),
	} {
		p, text := run(t, "table", []string{class, cluster}, class, withPlacement(threeDomains))
		assert.Empty(t, p.Refusals())
		assert.NotContains(t, text, "control plane")
		assert.NotContains(t, text, "Quorum")
	}
}

func TestAFirstPlacementStartsFromTheDomainsOfTheClusterTemplate(t *testing.T) {
	class := edit(t, example(t, "dev/clusterclass.yaml"), "inMemory: {}", "docker: {failureDomains: [{name: a, controlPlane: true}, {name: b, controlPlane: true}, {name: c, controlPlane: true}]}")
	before := regexp.MustCompile(`variables: \[.*\]`).ReplaceAllString(withPlacement(oneDomain), "variables: []")

	p, _ := run(t, "table", []string{class, withPlacement(threeDomains)}, class, before)
	assert.False(t, p.Disruptive())
	p, _ = run(t, "table", []string{class, withPlacement(oneDomain)}, class, before)
	assert.Contains(t, fmt.Sprint(p.Refusals()), "would lose b, c and be left with a")
	_, text := run(t, "table", []string{class, withPlacement(oneDomain + ", allowQuorumRisk: true")}, class, before)
	assert.Equal(t, "Machines: 0 created, 2 replaced, 0 deleted.", lastLine(text))
}

func TestAnEvacuationIsPlannedByItsTerms(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	before := withPlacement(threeDomains + ", workerPools: [{name: p, class: worker, autoscaling: {min: 3, max: 12}}]")
	for terms, want := range map[string]string{
		`{}`:                         "1 replaced, 0 deleted.",
		`{"keepControlPlane": true}`: "0 replaced, 0 deleted.",
		`{"giveUpWorkers": true}`:    "1 replaced, 1 to 4 deleted.",
	} {
		annotations := fmt.Sprintf(`{name: c, annotations: {%s: c, %s: '{"c": %s}'}}, spec`, api.EvacuateAnnotation, marks.Terms, terms)
		_, text := run(t, "table", []string{class, edit(t, before, "{name: c}, spec", annotations)}, class, before)
		assert.Contains(t, lastLine(text), want, terms)
	}
}
