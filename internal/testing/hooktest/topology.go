// Package hooktest plays Cluster API's part in tests of the hooks: it builds requests as the topology
// controller does, applies the answers with the same library, and serves over HTTPS on loopback.
package hooktest

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/pkg/api"
)

// The UIDs of a request's items. A worker's are its name followed by /machine and /bootstrap.
const (
	Cluster             = "cluster"
	ControlPlane        = "control-plane"
	ControlPlaneMachine = "control-plane/machine"
)

const (
	clusterName = "demo"
	namespace   = "default"
	version     = "v1.34.0"
)

// Variables are YAML values by name.
type Variables map[string]string

// Domains returns the variables of a Cluster that declares a YAML list of failure domains.
func Domains(list string) Variables {
	return Variables{api.PlacementVariable: `{"failureDomains":` + string(JSON(list)) + `}`}
}

// Placement returns the variables of a Cluster whose placement has these YAML fields.
func Placement(fields string) Variables { return Variables{api.PlacementVariable: "{" + fields + "}"} }

// With returns the variables and one more.
func (v Variables) With(name, value string) Variables {
	more := Variables{name: value}
	maps.Copy(more, v)
	return more
}

// Classes returns the settings that define control-plane classes.
func Classes(text string) map[string]string { return map[string]string{"controlPlaneClasses": text} }

// Topology is a Cluster with its ClusterClass. Templates that are left out are empty ones of kubeadm
// and of Acme, a provider that faultline does not know.
type Topology struct {
	Settings map[string]string
	// Overrides are the control plane's.
	Variables, Overrides           Variables
	Cluster, ControlPlane, Machine Template
	// Hosted says that the control plane has no machine template.
	Hosted bool
	// Evacuate is the value of that annotation.
	Evacuate string
	Workers  []Worker
}

// Worker is a MachineDeployment.
type Worker struct {
	Name string
	// Domain is what admission has resolved. Annotations, if not nil, replace admission's marks.
	Domain      string
	Annotations map[string]string
	// Pool is the pool that admission has generated it from.
	Pool      string
	Overrides Variables
	// Machine is by default the control plane's template.
	Machine, Bootstrap Template
}

// Request returns the topology's GeneratePatches request.
func (t Topology) Request() *runtimehooksv1.GeneratePatchesRequest {
	req := &runtimehooksv1.GeneratePatchesRequest{
		CommonRequest: runtimehooksv1.CommonRequest{Settings: t.Settings},
		Variables: t.Variables.with(runtimehooksv1.Builtins{Cluster: &runtimehooksv1.ClusterBuiltins{
			Name: clusterName, Namespace: namespace, UID: "0b9d6a3e-5c1f-4f0a-9d57-3f6f2f1c8a11",
			Metadata: &runtimehooksv1.ObjectMeta{Annotations: map[string]string{api.EvacuateAnnotation: t.Evacuate}},
			Topology: &runtimehooksv1.ClusterTopologyBuiltins{
				Version: version, ClassRef: runtimehooksv1.ClusterTopologyClusterClassRefBuiltins{Name: "base", Namespace: namespace},
			},
		}}),
	}
	add := func(uid string, template Template, holder runtimehooksv1.HolderReference, path string, variables []runtimehooksv1.Variable) {
		holder.Namespace, holder.FieldPath = namespace, path
		req.Items = append(req.Items, runtimehooksv1.GeneratePatchesRequestItem{
			UID: types.UID(uid), HolderReference: holder, Object: runtime.RawExtension{Raw: template.JSON()}, Variables: variables,
		})
	}

	holder := runtimehooksv1.HolderReference{APIVersion: clusterv1.GroupVersion.String(), Kind: "Cluster", Name: clusterName}
	add(Cluster, cmp.Or(t.Cluster, Infrastructure("AcmeClusterTemplate", "v1beta2", "")), holder, "spec.infrastructureRef", nil)
	variables := t.Overrides.with(runtimehooksv1.Builtins{ControlPlane: &runtimehooksv1.ControlPlaneBuiltins{
		Name: clusterName + "-x7k2p", Version: version, Replicas: new(int32(3)),
	}})
	add(ControlPlane, cmp.Or(t.ControlPlane, KubeadmControlPlane("")), holder, "spec.controlPlaneRef", variables)
	machine := cmp.Or(t.Machine, AcmeMachine(""))
	if !t.Hosted {
		holder = runtimehooksv1.HolderReference{APIVersion: KubeadmControlPlane("").APIVersion, Kind: "KubeadmControlPlane", Name: clusterName + "-x7k2p"}
		add(ControlPlaneMachine, machine, holder, "spec.machineTemplate.spec.infrastructureRef", variables)
	}

	for _, w := range t.Workers {
		builtin := w.builtin()
		variables = w.Overrides.with(runtimehooksv1.Builtins{MachineDeployment: builtin})
		holder = runtimehooksv1.HolderReference{APIVersion: clusterv1.GroupVersion.String(), Kind: "MachineDeployment", Name: builtin.Name}
		add(w.Name+"/bootstrap", cmp.Or(w.Bootstrap, KubeadmConfig("v1beta2", "")), holder, "spec.template.spec.bootstrap.configRef", variables)
		add(w.Name+"/machine", cmp.Or(w.Machine, machine), holder, "spec.template.spec.infrastructureRef", variables)
	}
	return req
}

func (w Worker) builtin() *runtimehooksv1.MachineDeploymentBuiltins {
	annotations := w.Annotations
	if annotations == nil {
		annotations = map[string]string{api.DomainAnnotation: w.Domain}
	}
	name := clusterName + "-" + w.Name + "-q4m8z"
	builtin := &runtimehooksv1.MachineDeploymentBuiltins{
		Version: version, Class: "worker", Name: name, TopologyName: w.Name, Replicas: new(int64(2)),
		Metadata: &runtimehooksv1.ObjectMeta{Annotations: annotations, Labels: map[string]string{
			clusterv1.ClusterNameLabel:                          clusterName,
			clusterv1.ClusterTopologyOwnedLabel:                 "",
			clusterv1.ClusterTopologyMachineDeploymentNameLabel: w.Name,
		}},
		Bootstrap:         &runtimehooksv1.MachineBootstrapBuiltins{ConfigRef: &runtimehooksv1.MachineBootstrapConfigRefBuiltins{Name: name}},
		InfrastructureRef: &runtimehooksv1.MachineInfrastructureRefBuiltins{Name: name},
	}
	if w.Pool != "" {
		builtin.Metadata.Labels[api.PoolLabel] = w.Pool
	}
	return builtin
}

func (v Variables) with(builtin runtimehooksv1.Builtins) []runtimehooksv1.Variable {
	var variables []runtimehooksv1.Variable
	for _, name := range slices.Sorted(maps.Keys(v)) {
		variables = append(variables, runtimehooksv1.Variable{Name: name, Value: apiextensionsv1.JSON{Raw: JSON(v[name])}})
	}
	raw, err := json.Marshal(builtin)
	utilruntime.Must(err)
	return append(variables, runtimehooksv1.Variable{Name: runtimehooksv1.BuiltinsName, Value: apiextensionsv1.JSON{Raw: raw}})
}

// Validation returns the ValidateTopology request for the same templates.
func Validation(req *runtimehooksv1.GeneratePatchesRequest) *runtimehooksv1.ValidateTopologyRequest {
	validation := &runtimehooksv1.ValidateTopologyRequest{CommonRequest: req.CommonRequest, Variables: req.Variables}
	for _, item := range req.Items {
		validation.Items = append(validation.Items, &runtimehooksv1.ValidateTopologyRequestItem{
			HolderReference: item.HolderReference, Object: item.Object, Variables: item.Variables,
		})
	}
	return validation
}

// JSON converts YAML that a test wrote, and panics on a slip in it.
func JSON(text string) []byte {
	if json.Valid([]byte(text)) {
		return []byte(text) // as it is, with every digit
	}
	data, err := yaml.YAMLToJSONStrict([]byte(text))
	utilruntime.Must(err)
	return data
}
