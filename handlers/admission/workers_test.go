package admission_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

// offering is a provider's ClusterClass that lets a domain set these fields.
func offering(t *testing.T, provider, fields string, more ...client.Object) *admissiontest.World {
	class := fixture.Class(provider, "")
	class.Spec.Patches[0].External.Settings = map[string]string{"domainMachineFields": fields}
	return admissiontest.New(t, append(more, class)...)
}

// inA is a Cluster with the one domain a, for workers alone, and the pool p.
func inA(domain, pool string) manifest {
	return manifest{Placement: fmt.Sprintf("failureDomains: [{name: a, controlPlane: false, %s}], workerPools: [{name: p, class: worker, %s}]", domain, pool)}
}

func TestWorkersThatMayNotBeInTheirDomainAreWarnedOf(t *testing.T) {
	const anywhere = "the pool p uses ProxmoxMachineTemplate, which ignores failure domains, so its machines for a may be anywhere; set allowedNodes in each such domain's machineSpec, which must reach it"
	const fields = "allowedNodes,numCores"
	assert.Equal(t, []string{anywhere}, offering(t, "Proxmox", fields).Apply(inA("machineSpec: {numCores: 2}", "replicas: 1")))
	assert.Empty(t, offering(t, "Proxmox", fields).Apply(inA("machineSpec: {allowedNodes: [x]}", "replicas: 1")))
	assert.Equal(t, []string{anywhere, "the machineSpec of a reaches no worker; remove it, give the domain workers that take it, or make it a controlPlaneMachineSpec"},
		offering(t, "Proxmox", fields).Apply(inA("machineSpec: {allowedNodes: [x]}", "replicas: 1, domainMachineSpec: false")))
	assert.Empty(t, offering(t, "Kubevirt", "virtualMachineTemplate").Apply(inA("machineSpec: {virtualMachineTemplate: {spec: {template: {spec: {nodeSelector: {rack: a}}}}}}", "replicas: 1")))
	assert.Equal(t, []string{"faultline does not know AcmeMachineTemplate, so it cannot tell whether those machines go to their failure domains; " +
		"check that the provider reads a Machine's failureDomain, or place them with each domain's machineSpec"}, offering(t, "Acme", "x").Apply(inA("", "replicas: 1")))

	class := fixture.Class("Hetzner", "")
	class.Spec.Workers.MachineDeployments[0].Infrastructure.TemplateRef.Kind = "HetznerBareMetalMachineTemplate"
	assert.Equal(t, []string{"the pool p uses HetznerBareMetalMachineTemplate, which ignores failure domains, so its machines for fsn1, hel1, nbg1 may be anywhere; " +
		"set hostSelector in each such domain's machineSpec, which must reach it"},
		admissiontest.New(t, class).Apply(manifest{Placement: "failureDomains: [{name: fsn1}, {name: nbg1}, {name: hel1}], workerPools: [{name: p, class: worker, replicas: 3}]"}))
}

func TestAPoolThatTheAutoscalerCannotGrowFromZeroIsWarnedOf(t *testing.T) {
	const sized = ", machineDeployment: {metadata: {annotations: {capacity.cluster-autoscaler.kubernetes.io/cpu: '2', capacity.cluster-autoscaler.kubernetes.io/memory: 4G}}}"
	assert.Equal(t, []string{"the pool p may have no machine in a, and the autoscaler never grows it from there unless it knows a node's capacity, which GCPMachineTemplate is not known to publish; " +
		"raise autoscaling.min, or set capacity.cluster-autoscaler.kubernetes.io/cpu and capacity.cluster-autoscaler.kubernetes.io/memory in the pool's machineDeployment.metadata.annotations"},
		offering(t, "GCP", "x").Apply(inA("", "autoscaling: {min: 0, max: 2}")))
	assert.Empty(t, offering(t, "GCP", "x").Apply(inA("", "autoscaling: {min: 0, max: 2}"+sized)))
	assert.Empty(t, offering(t, "GCP", "x").Apply(inA("", "autoscaling: {min: 1, max: 2}")))
	assert.Empty(t, offering(t, "AWS", "x").Apply(inA("", "autoscaling: {min: 0, max: 2}")))
}

func TestALeavingEntryKeepsWhetherTheMachineSpecReachesIt(t *testing.T) {
	w := offering(t, "Dev", "x")
	w.Apply(inA("machineSpec: {x: 1}", "replicas: 1"))
	w.Settle(nil)
	w.Apply(manifest{Placement: "failureDomains: [{name: a, controlPlane: false, machineSpec: {x: 1}}], workerPools: [{name: q, class: worker, replicas: 1, replaces: p, domainMachineSpec: false}]"})
	assert.True(t, placement.TakesMachineSpec(w.Entry("p-a").Metadata.Annotations))
	assert.False(t, placement.TakesMachineSpec(w.Entry("q-a").Metadata.Annotations))
}

func TestAdoptingWithoutTheMachineSpecIsRefused(t *testing.T) {
	w := offering(t, "Dev", "x")
	w.Apply(manifest{Placement: "failureDomains: [{name: a, controlPlane: false, machineSpec: {x: 1}}]", Workers: "{name: md, class: worker, replicas: 1, failureDomain: a}"})
	w.Settle(nil)
	_, response := w.Try(inA("machineSpec: {x: 1}", "replicas: 1, domainMachineSpec: false, perDomain: [{name: a, entry: md}]").Object())
	assert.Contains(t, response.Result.Message, "workerPools[p].domainMachineSpec: Forbidden: the entry md has domainMachineSpec: true")
}

func TestMistakesThatWereLetThroughAreRefusedOnlyInANewEdit(t *testing.T) {
	withMachinePool := func(c *clusterv1.Cluster) {
		c.Spec.Topology.Workers.MachinePools = []clusterv1.MachinePoolTopology{{Name: "big", FailureDomains: []string{"a", "typo"}}}
	}
	withHostname := func(c *clusterv1.Cluster) {
		c.Spec.Topology.Variables = inA("nodeLabels: {kubernetes.io/hostname: one}", "replicas: 1").Object().Spec.Topology.Variables
	}
	for message, mistake := range map[string]func(*clusterv1.Cluster){
		`spec.topology.workers.machinePools[big].failureDomains: Invalid value: "typo": not declared in placement.failureDomains; use one of: a [UndeclaredDomain]`: withMachinePool,
		`spec.topology.variables[placement].value.failureDomains[a].nodeLabels[kubernetes.io/hostname]: Invalid value: "one": this label must differ from Node to Node, ` +
			`and every worker in the domain would get this value; remove it [InvalidNodeLabel]`: withHostname,
	} {
		w := dev(t)
		w.Apply(inA("", "replicas: 1"))
		edited := w.Stored.DeepCopy()
		mistake(edited)
		w.AssertRefused(edited, message)

		mistake(w.Stored)
		edited.Spec.Topology.Version = "v1.34.1"
		assert.Equal(t, []string{message}, w.Write(edited))
	}
}

func TestAnEvacuationSaysThatMachinePoolsStay(t *testing.T) {
	cluster := evacuated(manifest{Placement: abc}, "c").Object()
	cluster.Spec.Topology.Workers.MachinePools = []clusterv1.MachinePoolTopology{{Name: "in", FailureDomains: []string{"a", "c"}}, {Name: "out", FailureDomains: []string{"a"}}, {Name: "any"}}
	warnings := dev(t).Write(cluster)
	assert.Subset(t, warnings, []string{
		"the MachinePool any names no domains and stays where it is, which may be the evacuated c; to leave, give it failureDomains",
		"the MachinePool in stays in the evacuated c; to leave, narrow its failureDomains",
	})
	assert.NotContains(t, fmt.Sprint(warnings), "MachinePool out")
}

func TestAFieldThatTheCRDWouldPruneIsLeftOut(t *testing.T) {
	older := &apiextensionsv1.JSONSchemaProps{Properties: map[string]apiextensionsv1.JSONSchemaProps{"rollout": {}}}
	older = &apiextensionsv1.JSONSchemaProps{Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: older}}
	for _, name := range []string{"machineDeployments", "workers", "topology", "spec"} {
		older = &apiextensionsv1.JSONSchemaProps{Properties: map[string]apiextensionsv1.JSONSchemaProps{name: *older}}
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	crd.Name, crd.Spec.Versions = "clusters.cluster.x-k8s.io", []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1beta2", Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: older}}}
	w := offering(t, "Dev", "x", crd)
	assert.Len(t, w.Apply(inA("", `replicas: 1, machineDeployment: {rollout: {after: "2020-01-01T00:00:00Z"}, taints: [{key: k, effect: NoSchedule, propagation: Always}]}`)), 2)
	assert.Empty(t, w.Entry("p-a").Taints)
	assert.Zero(t, w.Entry("p-a").Rollout.After)
}

func TestAnUpgradeOfFaultlineMovesNoControlPlaneOnANewProvider(t *testing.T) {
	w := admissiontest.New(t, fixture.Class("Metal3", ""))
	w.Apply(manifest{Placement: abc})
	w.AddControlPlane("- - -")
	blocker := func() controlplane.Blocker {
		s, err := review.TakeSurvey(t.Context(), kube.Direct(w.Client), w.Stored, w.Stored, engine.DefaultStuckAfter)
		require.NoError(t, err)
		return s.ControlPlane.Blocker
	}
	assert.Equal(t, controlplane.NotYetEdited, blocker())
	w.Apply(evacuated(manifest{Placement: abc}, "c"))
	assert.Equal(t, controlplane.NoBlocker, blocker())
}
