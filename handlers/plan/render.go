package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	kubeadmadmission "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/exp/topology/desiredstate"
	"sigs.k8s.io/cluster-api/exp/topology/scope"
	"sigs.k8s.io/cluster-api/feature"
	capicache "sigs.k8s.io/cluster-api/util/cache"

	"github.com/capi-faultline/faultline/handlers/plan/manifests"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/refusal"
)

// rendered is what the topology controller makes of a Cluster, with kubeadm's objects in v1beta2.
type rendered struct {
	infrastructure, controlPlane, controlPlaneMachine *unstructured.Unstructured
	controlPlaneRef                                   clusterv1.ContractVersionedObjectReference
	workers                                           map[string]*scope.MachineDeploymentState
	machinePools                                      map[string]*scope.MachinePoolState
	// overwritten words the values that the domains' machineSpec replaces.
	overwritten []string
	hookCall    hookCall
}

// noWorkloadCluster is never called: Cluster API asks it only about MachinePools that have Nodes.
type noWorkloadCluster struct{ clustercache.ClusterCache }

// render fills in an admitted outcome. What may fail only for want of another extension or of a CRD is no refusal.
func (m *management) render(ctx context.Context, o *outcome) {
	hasOtherExtension := false
	for _, patch := range otherExtensionPatches(o.class) {
		hasOtherExtension = hasOtherExtension || patch.External.GeneratePatchesExtension != ""
		o.unchecked = append(o.unchecked, "the patch "+patch.Name+" calls another extension, which cannot be run here")
	}
	o.unchecked = append(o.unchecked, m.unconvertedOf(o.class)...)
	calls := &extension{overwritten: overwrites{}, topology: o.state(), ignoresRefusals: hasOtherExtension}
	r, err := m.generate(ctx, o.class, calls)
	failed := failedPatch(o.class, err)
	mayLackDefaults := failed != nil && errors.Is(err, jsonpatch.ErrMissing) && needsDefaults(*failed)
	mayLackOtherExtension := failed != nil && hasOtherExtension
	if mayLackDefaults || mayLackOtherExtension {
		o.unchecked = append(o.unchecked, fmt.Sprintf("no patch is applied, since the patch %s fails here; that is right unless it needs what a CRD's defaults or another extension would give: %v", failed.Name, err))
		unpatched := *o.class
		unpatched.Spec.Patches = nil
		r, err = m.generate(ctx, &unpatched, calls)
	}
	switch {
	case len(calls.refusals) > 0 && !hasOtherExtension:
		o.refusals = calls.refusals
		return
	case err != nil:
		if strings.HasSuffix(err.Error(), "does not exist") && strings.Contains(err.Error(), "variable") {
			err = fmt.Errorf("%w; set it for the whole Cluster, or override it on every entry and in every pool's machineDeployment", err)
		}
		o.refusals = clusterAPIMessages(err)
		return
	}
	if kind := r.ownMachineTemplate()["kind"]; !o.state().HasControlPlaneMachines() && kind != nil {
		o.state().Layout.ControlPlaneMachine = schema.GroupKind{Kind: fmt.Sprint(kind)}
	}
	o.rendered, o.refusals = r, slices.Concat(calls.refusals, r.convertForStorage(), validateControlPlane(ctx, r.controlPlane))
	if hasOtherExtension {
		for _, line := range o.refusals {
			o.unchecked = append(o.unchecked, "this is refused unless the other extension mends it: "+line)
		}
		o.refusals = nil
	}
}

// ownMachineTemplate returns the reference by which a control plane's template, and not its ClusterClass, names the machine template. It is nil for none.
func (r rendered) ownMachineTemplate() map[string]any {
	for _, path := range []string{"infrastructureRef", "infrastructureTemplate", "machineTemplate.infrastructureRef", "machineTemplate.spec.infrastructureRef"} {
		if ref, _, _ := unstructured.NestedMap(r.controlPlane.Object, strings.Split("spec."+path, ".")...); ref["name"] != nil && r.controlPlaneMachine == nil {
			return ref
		}
	}
	return nil
}

// failedPatch returns the patch that Cluster API's error names, or nil.
func failedPatch(class *clusterv1.ClusterClass, err error) *clusterv1.ClusterClassPatch {
	for i, patch := range class.Spec.Patches {
		if err != nil && strings.Contains(err.Error(), fmt.Sprintf("for patch %q", patch.Name)) {
			return &class.Spec.Patches[i]
		}
	}
	return nil
}

// needsDefaults reports whether a patch is for a template that an API server may fill in. kubeadm's have no default that a patch could need.
func needsDefaults(patch clusterv1.ClusterClassPatch) bool {
	return slices.ContainsFunc(patch.Definitions, func(d clusterv1.PatchDefinition) bool { return !strings.HasPrefix(d.Selector.Kind, "Kubeadm") })
}

// generate runs Cluster API's rendering of a new Cluster.
func (m *management) generate(ctx context.Context, class *clusterv1.ClusterClass, calls *extension) (r rendered, err error) {
	workers, all := map[string]*scope.MachineDeploymentState{}, batches(calls.topology.Entries())
	for _, batch := range all {
		if len(all) > 1 {
			calls.placement = placementFor(calls.topology, batch)
		}
		if r, err = m.generateBatch(ctx, class, calls, batch); err != nil {
			return r, err
		}
		maps.Copy(workers, r.workers)
	}
	r.workers = workers
	return r, nil
}

func (m *management) generateBatch(ctx context.Context, class *clusterv1.ClusterClass, calls *extension, batch []entries.Entry) (rendered, error) {
	ctx, stop := context.WithCancel(ctx) // ends the caches
	defer stop()
	generator, err := desiredstate.NewGenerator(m.server, noWorkloadCluster{}, calls,
		capicache.New[capicache.HookEntry](ctx, capicache.DefaultTTL), capicache.New[desiredstate.GenerateUpgradePlanCacheEntry](ctx, capicache.DefaultTTL))
	if err != nil {
		return rendered{}, err
	}
	part := *calls.topology.Cluster
	part.Spec.Topology.Workers.MachineDeployments = batch
	cluster := part.DeepCopy()
	cluster.Spec.InfrastructureRef, cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{}, clusterv1.ContractVersionedObjectReference{}
	s := scope.New(cluster)
	s.Current.ControlPlane, s.Blueprint = &scope.ControlPlaneState{}, m.blueprint(cluster, withStableNames(class, cluster))
	state, err := generator.Generate(ctx, s)
	if err != nil {
		return rendered{}, err
	}
	r := rendered{state.InfrastructureCluster, state.ControlPlane.Object, state.ControlPlane.InfrastructureMachineTemplate, state.Cluster.Spec.ControlPlaneRef,
		state.MachineDeployments, state.MachinePools, calls.overwritten.lines(), calls.infrastructure}
	r.stabilizeNames()
	return r, nil
}

// convertForStorage converts the objects as an API server would before storing them, and returns what that would refuse.
func (r rendered) convertForStorage() (refusals []string) {
	for _, o := range r.objects() {
		manifests.WithoutNulls(o.Object)
		o.SetOwnerReferences(nil)
		o.SetManagedFields(nil)
		converted, errs := manifests.Convert(o, manifests.Hub)
		for _, line := range refusal.Lines(errs) {
			refusals = append(refusals, "its patched "+o.GetKind()+": "+line)
		}
		*o = *converted
	}
	return slices.Compact(refusals)
}

// gates lists the feature gates that are off by default, and that the objects need.
func (r rendered) gates() (gates []string) {
	has := func(o *unstructured.Unstructured, path ...string) any {
		value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
		return value
	}
	ignition := has(r.controlPlane, "spec", "kubeadmConfigSpec", "format") == "ignition"
	taints := has(r.controlPlane, "spec", "machineTemplate", "spec", "taints") != nil
	for _, w := range r.workers {
		ignition = ignition || w.BootstrapTemplate.GetKind() == "KubeadmConfigTemplate" && has(w.BootstrapTemplate, "spec", "template", "spec", "format") == "ignition"
		taints = taints || len(w.Object.Spec.Template.Spec.Taints) > 0
	}
	if ignition {
		gates = append(gates, string(feature.KubeadmBootstrapFormatIgnition))
	}
	if taints {
		gates = append(gates, string(feature.MachineTaintPropagation))
	}
	return gates
}

// validateControlPlane runs the webhook that would otherwise stall the topology, as on an even number of replicas.
func validateControlPlane(ctx context.Context, o *unstructured.Unstructured) []string {
	kcp, webhook := &controlplanev1.KubeadmControlPlane{}, &kubeadmadmission.KubeadmControlPlane{}
	if o.GetKind() != "KubeadmControlPlane" || runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, kcp) != nil {
		return nil
	}
	err := webhook.Default(ctx, kcp)
	if err == nil {
		_, err = webhook.ValidateCreate(ctx, kcp)
	}
	lines := clusterAPIMessages(err)
	for i := range lines {
		lines[i] = "its KubeadmControlPlane: " + lines[i]
	}
	return lines
}

// objects lists the infrastructure cluster, the control plane and the templates, in a stable order.
func (r rendered) objects() []*unstructured.Unstructured {
	objects := []*unstructured.Unstructured{r.infrastructure, r.controlPlane, r.controlPlaneMachine}
	for _, name := range slices.Sorted(maps.Keys(r.workers)) {
		objects = append(objects, r.workers[name].InfrastructureMachineTemplate, r.workers[name].BootstrapTemplate)
	}
	return slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return o == nil })
}

// blueprint gathers what the topology controller would fetch. Cluster API keeps that step to itself.
func (m *management) blueprint(cluster *clusterv1.Cluster, class *clusterv1.ClusterClass) *scope.ClusterBlueprint {
	get := func(ref clusterv1.ClusterClassTemplateReference) *unstructured.Unstructured {
		if !ref.IsDefined() {
			return nil
		}
		return m.templates[*ref.ToObjectReference(class.Namespace)].DeepCopy()
	}
	b := &scope.ClusterBlueprint{
		Topology: cluster.Spec.Topology, ClusterClass: class, InfrastructureClusterTemplate: get(class.Spec.Infrastructure.TemplateRef),
		ControlPlane: &scope.ControlPlaneBlueprint{
			Template: get(class.Spec.ControlPlane.TemplateRef), InfrastructureMachineTemplate: get(class.Spec.ControlPlane.MachineInfrastructure.TemplateRef),
			HealthCheck: class.Spec.ControlPlane.HealthCheck,
		},
		MachineDeployments: map[string]*scope.MachineDeploymentBlueprint{}, MachinePools: map[string]*scope.MachinePoolBlueprint{},
	}
	for _, c := range class.Spec.Workers.MachineDeployments {
		b.MachineDeployments[c.Class] = &scope.MachineDeploymentBlueprint{
			Metadata: c.Metadata, HealthCheck: c.HealthCheck, BootstrapTemplate: get(c.Bootstrap.TemplateRef), InfrastructureMachineTemplate: get(c.Infrastructure.TemplateRef),
		}
	}
	for _, c := range class.Spec.Workers.MachinePools {
		b.MachinePools[c.Class] = &scope.MachinePoolBlueprint{
			Metadata: c.Metadata, BootstrapTemplate: get(c.Bootstrap.TemplateRef), InfrastructureMachinePoolTemplate: get(c.Infrastructure.TemplateRef),
		}
	}
	return b
}
