package classes_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

const (
	metal = `{name: metal, machineInfrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: MetalMachineTemplate, name: m}}`
	acme  = `apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AcmeMachineTemplate`
	own   = `{name: own, definitions: [{selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: MetalMachineTemplate, matchResources: {controlPlane: true}}}]}`
)

func patchList(t *testing.T, text string) (list []clusterv1.ClusterClassPatch) {
	t.Helper()
	require.NoError(t, yaml.UnmarshalStrict([]byte("["+strings.ReplaceAll(text, "\t", " ")+"]"), &list))
	return list
}

func baseWith(t *testing.T, class, patches string) *clusterv1.ClusterClass {
	t.Helper()
	base := fixture.Class("Acme", "{default: small, classes: [{name: small}, "+class+"]}")
	base.Spec.Patches = append(patchList(t, patches), base.Spec.Patches...)
	return base
}

func TestDerive(t *testing.T) {
	const kubeadm = `{name: kubeadm, definitions: [{selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, matchResources: {controlPlane: true}}}]},
		{name: other, external: {generatePatchesExtension: generate.other}}`
	base := baseWith(t, metal+`, healthCheck: {checks: {nodeStartupTimeoutSeconds: 3600}}, skipPatches: [skipped], patches: [`+own+`]}`, `
		{name: both, definitions: [{selector: {`+acme+`, matchResources: {controlPlane: true, machineDeploymentClass: {names: ["work*"]}}}}]},
		{name: cloud, definitions: [{selector: {`+acme+`, matchResources: {controlPlane: true}}}]},
		{name: skipped, definitions: [{selector: {`+acme+`, matchResources: {machineDeploymentClass: {names: [worker]}}}}]}, `+kubeadm)
	base.Labels = map[string]string{"team": "x", "release-train": "y", "app.kubernetes.io/instance": "argo", "helm.sh/chart": "c", "kustomize.toolkit.fluxcd.io/name": "f"}
	base.Annotations = map[string]string{"argocd.argoproj.io/tracking-id": "x"}
	before := base.DeepCopy()
	settings, _ := classes.SettingsOf(base)

	derived, errs := classes.Derive(base, settings.Classes[1])
	require.Empty(t, errs)
	assert.Equal(t, before, base)
	assert.Equal(t, metav1.ObjectMeta{Namespace: "default", Name: "base-metal",
		Labels: map[string]string{"team": "x", "release-train": "y", "capi-faultline.github.io/derived-from": "base"}}, derived.ObjectMeta)
	want, last := before.Spec, before.Spec.Patches[len(before.Spec.Patches)-1]
	last.External.Settings["derivedFor"] = "metal"
	want.ControlPlane.MachineInfrastructure.TemplateRef.Kind, want.ControlPlane.MachineInfrastructure.TemplateRef.Name = "MetalMachineTemplate", "m"
	want.ControlPlane.HealthCheck.Checks.NodeStartupTimeoutSeconds = new(int32(3600))
	want.Patches = append(patchList(t, `{name: both, definitions: [{selector: {`+acme+`, matchResources: {machineDeploymentClass: {names: ["work*"]}}}}]}, `+kubeadm+", "+own), last)
	assert.Equal(t, want, derived.Spec)

	assert.Empty(t, classes.Check(derived))
	settings, _ = classes.SettingsOf(derived)
	assert.Equal(t, "metal", settings.Default)
	assert.Empty(t, settings.ToDerive())
}

func TestDerivedClassRefusals(t *testing.T) {
	const (
		setting = "spec.patches[faultline].external.settings[controlPlaneClasses]"
		at      = setting + ".classes[metal]"
	)
	for class, want := range map[string]string{
		metal + `, skipPatches: [onw]}`:     at + `.skipPatches: Invalid value: "onw": not a patch that can be skipped; did you mean "own"? Otherwise use one of: own [InvalidSettings]`,
		metal + `, patches: [` + own + `]}`: at + `.patches[own].name: Invalid value: "own": another patch has this name; rename one, or list the ClusterClass's in skipPatches [Duplicate]`,
		metal + `, patches: [{name: p}]}`:   at + `.patches[p]: Required value: a class's patch is an inline one; give it a name and definitions [InvalidSettings]`,
		metal + `, patches: [{name: p, definitions: [{selector: {` + acme + `, matchResources: {controlPlane: true}}}]}]}`: at + `.patches[p].definitions[0].selector: ` +
			`Invalid value: "infrastructure.cluster.x-k8s.io/v1beta2 AcmeMachineTemplate": selects nothing in this class, whose control plane is ` +
			`KubeadmControlPlaneTemplate with MetalMachineTemplate; mend its apiVersion, kind or matchResources [InvalidSettings]`,
		`{name: metal, templateRef: {name: t}}`: setting + `.classes[1].templateRef: Required value: give the template's apiVersion, its kind, which ends in Template, and its name [InvalidSettings]`,
	} {
		assert.Equal(t, want, refusal.Message(classes.Check(baseWith(t, class, `{name: own, external: {generatePatchesExtension: generate.other}}`))))
	}
	assert.Equal(t, setting+`.default: Invalid value: "metal": the default must be an overlay class; put this class's templates and patches into the ClusterClass itself [InvalidSettings]`,
		refusal.Message(classes.Check(fixture.Class("Acme", "{default: metal, classes: ["+metal+"}]}"))))

	copied := baseWith(t, metal+"}", "")
	copied.Spec.Patches[0].External.Settings["derivedFor"] = "metal"
	assert.Equal(t, "spec.patches[faultline].external.settings[derivedFor]: Forbidden: faultline writes this setting into the ClusterClasses that it derives; remove it [ReservedMark]",
		refusal.Message(classes.Check(copied)))
}
