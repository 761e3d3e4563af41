package placement

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Declaration is what a Cluster and its ClusterClass say about placement, apart from the individual MachineDeployments.
type Declaration struct {
	Settings classes.Settings
	// Variables are cluster-wide; Overrides are the control plane's.
	Variables, Overrides Variables
	// Evacuate is the value of the evacuate annotation.
	Evacuate string
	// Infrastructure and ControlPlaneMachine are the kinds of those templates. A hosted control
	// plane has no machine template.
	Infrastructure, ControlPlaneMachine schema.GroupKind
	// PlacesMembers says that the control plane has the label with which faultline places each of its Machines.
	PlacesMembers bool
}

// Worker is one MachineDeployment of the topology.
type Worker struct {
	Name string
	// Domain is empty where it is left to the provider.
	Domain string
	// Labels and Annotations need to hold only faultline's.
	Labels, Annotations map[string]string
	Overrides           Variables
	Machine, Bootstrap  schema.GroupKind
}

// Variables are the values of faultline's variables at one level of a topology.
type Variables struct {
	Placement, FailureDomain, ControlPlaneClass json.RawMessage
}

// Set records a variable, if it is one of faultline's.
func (v *Variables) Set(name string, value []byte) {
	switch name {
	case api.PlacementVariable:
		v.Placement = value
	case api.FailureDomainVariable:
		v.FailureDomain = value
	case api.ControlPlaneClassVariable:
		v.ControlPlaneClass = value
	}
}

// VariablesOf picks faultline's variables from a Cluster's list.
func VariablesOf(list []clusterv1.ClusterVariable) Variables {
	var v Variables
	for _, variable := range list {
		v.Set(variable.Name, variable.Value.Raw)
	}
	return v
}

// Domain returns the failureDomain variable, or "".
func (v Variables) Domain() string { return stringValue(v.FailureDomain) }

// Class returns the controlPlaneClass variable, or "".
func (v Variables) Class() string { return stringValue(v.ControlPlaneClass) }

// stringValue returns "" for a value that is not a JSON string; checkDomainIsString refuses it.
func stringValue(value json.RawMessage) string {
	var s string
	if value == nil || json.Unmarshal(value, &s) != nil {
		return ""
	}
	return s
}

var (
	topologyPath  = field.NewPath("spec", "topology")
	variablesPath = topologyPath.Child("variables")
	overridesPath = topologyPath.Child("controlPlane", "variables", "overrides")

	// Path is the path of the placement variable's value in a Cluster.
	Path = variablesPath.Key(api.PlacementVariable).Child("value")
)

// DomainPath is where a domain is declared. Paths go by name, so that reordering a list changes no message.
func DomainPath(name string) *field.Path { return Path.Child("failureDomains").Key(name) }

// WorkerPath is the path of a MachineDeployment's entry in the topology.
func WorkerPath(name string) *field.Path {
	return topologyPath.Child("workers", "machineDeployments").Key(name)
}
