package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimecatalog "sigs.k8s.io/cluster-api/api/runtime/catalog"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimeclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/hooks"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/pkg/api"
)

// extension is the runtime client through which Cluster API calls faultline's hooks. A call to any other extension succeeds with no patch.
type extension struct {
	// The other methods register extensions, which Cluster API's rendering does not do.
	runtimeclient.Client
	// refusals are the lines of faultline's last refusal.
	refusals []string
	// ignoresRefusals lets the rendering go on past them.
	ignoresRefusals bool
	// infrastructure is what faultline was asked about the infrastructure cluster, and answered.
	infrastructure hookCall
	// topology is the Cluster that is being rendered, if one is.
	topology    *cluster.State
	overwritten overwrites
	// placement, unless nil, is the value that faultline's hooks are given for the batch that is being rendered.
	placement []byte
}

func (e *extension) CallExtension(ctx context.Context, _ runtimecatalog.Hook, _ client.Object, name string,
	req runtimehooksv1.RequestObject, resp runtimehooksv1.ResponseObject, _ ...runtimeclient.CallExtensionOption,
) error {
	resp.SetStatus(runtimehooksv1.ResponseStatusSuccess)
	if !isOurs(name) {
		return nil
	}
	switch req := req.(type) {
	case *runtimehooksv1.DiscoverVariablesRequest:
		hooks.Handler{}.DiscoverVariables(ctx, req, resp.(*runtimehooksv1.DiscoverVariablesResponse))
	case *runtimehooksv1.GeneratePatchesRequest:
		forBatch := *req
		forBatch.Variables = e.withPlacement(req.Variables)
		hooks.Handler{}.GeneratePatches(ctx, &forBatch, resp.(*runtimehooksv1.GeneratePatchesResponse))
		e.infrastructure = infrastructureCall(req, resp.(*runtimehooksv1.GeneratePatchesResponse))
		e.overwritten.find(e.topology, req, resp.(*runtimehooksv1.GeneratePatchesResponse))
	case *runtimehooksv1.ValidateTopologyRequest:
		forBatch := *req
		forBatch.Variables = e.withPlacement(req.Variables)
		hooks.Handler{}.ValidateTopology(ctx, &forBatch, resp.(*runtimehooksv1.ValidateTopologyResponse))
	}
	if resp.GetStatus() == runtimehooksv1.ResponseStatusSuccess {
		return nil
	}
	e.refusals = strings.Split(resp.GetMessage(), "\n")
	if e.ignoresRefusals {
		resp.SetStatus(runtimehooksv1.ResponseStatusSuccess)
		return nil
	}
	return errors.New(resp.GetMessage())
}

func (e *extension) withPlacement(variables []runtimehooksv1.Variable) []runtimehooksv1.Variable {
	variables = slices.Clone(variables)
	for i, v := range variables {
		if v.Name == api.PlacementVariable && e.placement != nil {
			variables[i].Value.Raw = e.placement
		}
	}
	return variables
}

func isOurs(handler string) bool { return strings.HasSuffix(handler, "."+api.Extension) }

// otherExtensionPatches returns the patches that call another extension.
func otherExtensionPatches(class *clusterv1.ClusterClass) []clusterv1.ClusterClassPatch {
	return slices.DeleteFunc(slices.Clone(class.Spec.Patches), func(p clusterv1.ClusterClassPatch) bool {
		return p.External == nil || isOurs(cmp.Or(p.External.GeneratePatchesExtension, p.External.ValidateTopologyExtension, p.External.DiscoverVariablesExtension))
	})
}

// withUnknownVariables returns a ClusterClass that takes the Cluster's unknown variables, if another extension may define them.
func withUnknownVariables(class *clusterv1.ClusterClass, cluster *clusterv1.Cluster) *clusterv1.ClusterClass {
	if !slices.ContainsFunc(otherExtensionPatches(class), func(p clusterv1.ClusterClassPatch) bool { return p.External.DiscoverVariablesExtension != "" }) {
		return class
	}
	t := cluster.Spec.Topology
	given := slices.Concat(t.Variables, t.ControlPlane.Variables.Overrides)
	for _, e := range t.Workers.MachineDeployments {
		given = append(given, e.Variables.Overrides...)
	}
	for _, e := range t.Workers.MachinePools {
		given = append(given, e.Variables.Overrides...)
	}
	class = class.DeepCopy()
	for _, v := range given {
		if !defines(class, v.Name) {
			class.Status.Variables = append(class.Status.Variables, clusterv1.ClusterClassStatusVariable{
				Name: v.Name, Definitions: []clusterv1.ClusterClassStatusVariableDefinition{{From: "another extension", Schema: anyValue}},
			})
		}
	}
	return class
}

func defines(class *clusterv1.ClusterClass, variable string) bool {
	return slices.ContainsFunc(class.Status.Variables, func(known clusterv1.ClusterClassStatusVariable) bool { return known.Name == variable })
}

// clusterAPIMessages words what Cluster API's code has refused.
func clusterAPIMessages(err error) []string {
	var status apierrors.APIStatus
	if err == nil {
		return nil
	}
	if !errors.As(err, &status) || status.Status().Details == nil || len(status.Status().Details.Causes) == 0 {
		return []string{"Cluster API refuses: " + err.Error()}
	}
	var lines []string
	for _, cause := range status.Status().Details.Causes {
		lines = append(lines, strings.TrimPrefix(cause.Field+": "+cause.Message, ": "))
	}
	slices.Sort(lines)
	return lines
}
