package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	kubeadmadmission "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/exp/topology/desiredstate"
	"sigs.k8s.io/cluster-api/exp/topology/scope"
	capicache "sigs.k8s.io/cluster-api/util/cache"

	"github.com/capi-faultline/faultline/internal/manifests"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/topology"
)

// rendered is what the topology controller makes of a Cluster, with kubeadm's objects in v1beta2.
type rendered struct {
	infrastructure, controlPlane, controlPlaneMachine *unstructured.Unstructured
	controlPlaneRef                                   clusterv1.ContractVersionedObjectReference
	workers                                           map[string]*scope.MachineDeploymentState
	machinePools                                      map[string]*scope.MachinePoolState
	// overwritten words the values that the domains' machineSpec replaces.
	overwritten []string
}

// placeholder stands for the random part of a name, which patches may copy into a template.
const placeholder = "xxxxx"

// noWorkloadCluster is never called: Cluster API asks it only about MachinePools that have Nodes.
type noWorkloadCluster struct{ clustercache.ClusterCache }

func (m *management) render(ctx context.Context, t *topology.Topology, class *clusterv1.ClusterClass) (rendered, []string) {
	ctx, stop := context.WithCancel(ctx) // ends the caches
	defer stop()
	calls := &extension{overwritten: overwrites{}, topology: t}
	generator, err := desiredstate.NewGenerator(m.server, noWorkloadCluster{}, calls,
		capicache.New[capicache.HookEntry](ctx, capicache.DefaultTTL), capicache.New[desiredstate.GenerateUpgradePlanCacheEntry](ctx, capicache.DefaultTTL))
	if err != nil {
		return rendered{}, messages(err)
	}
	cluster := t.Cluster.DeepCopy()
	cluster.Spec.InfrastructureRef, cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{}, clusterv1.ContractVersionedObjectReference{}
	s := scope.New(cluster)
	s.Current.ControlPlane, s.Blueprint = &scope.ControlPlaneState{}, m.blueprint(cluster, withoutRandomNames(class))
	state, err := generator.Generate(ctx, s)
	if len(calls.refusals) > 0 {
		return rendered{}, calls.refusals
	} else if err != nil {
		if strings.HasSuffix(err.Error(), "does not exist") && strings.Contains(err.Error(), "variable") {
			err = fmt.Errorf("%w; set it for the whole Cluster, or override it on every entry and in every pool's machineDeployment", err)
		}
		return rendered{}, messages(err)
	}

	r := rendered{state.InfrastructureCluster, state.ControlPlane.Object, state.ControlPlane.InfrastructureMachineTemplate, state.Cluster.Spec.ControlPlaneRef,
		state.MachineDeployments, state.MachinePools, calls.overwritten.lines()}
	var pairs, refusals []string
	for _, o := range r.objects() {
		if name := o.GetName(); strings.HasSuffix(o.GetKind(), clusterv1.TemplateSuffix) {
			pairs = append(pairs, name, name[:len(name)-len(placeholder)]+placeholder)
		}
	}
	stable := strings.NewReplacer(pairs...)
	for _, o := range r.objects() {
		replaceText(o.Object, stable)
		o.SetOwnerReferences(nil)
		o.SetManagedFields(nil)
		converted, errs := manifests.Convert(o, manifests.Hub)
		for _, line := range refusal.Lines(errs) {
			refusals = append(refusals, "its patched "+o.GetKind()+": "+line)
		}
		*o = *converted
	}
	return r, append(slices.Compact(refusals), validateControlPlane(ctx, r.controlPlane)...)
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
	lines := messages(err)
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

func replaceText(value any, replacer *strings.Replacer) any {
	switch value := value.(type) {
	case string:
		return replacer.Replace(value)
	case map[string]any:
		for key, child := range value {
			value[key] = replaceText(child, replacer)
		}
	case []any:
		for i, child := range value {
			value[i] = replaceText(child, replacer)
		}
	}
	return value
}

func withoutRandomNames(class *clusterv1.ClusterClass) *clusterv1.ClusterClass {
	fix := func(template *string, byDefault string) {
		*template = strings.ReplaceAll(cmp.Or(*template, "{{ .cluster.name }}-"+byDefault+placeholder), ".random", strconv.Quote(placeholder))
	}
	class = &clusterv1.ClusterClass{ObjectMeta: class.ObjectMeta, Spec: *class.Spec.DeepCopy(), Status: class.Status}
	fix(&class.Spec.Infrastructure.Naming.Template, "")
	fix(&class.Spec.ControlPlane.Naming.Template, "")
	for i := range class.Spec.Workers.MachineDeployments {
		fix(&class.Spec.Workers.MachineDeployments[i].Naming.Template, "{{ .machineDeployment.topologyName }}-")
	}
	for i := range class.Spec.Workers.MachinePools {
		fix(&class.Spec.Workers.MachinePools[i].Naming.Template, "{{ .machinePool.topologyName }}-")
	}
	return class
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
