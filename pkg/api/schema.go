package api

import (
	_ "embed"
	"encoding/json"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

//go:embed zz_generated.placement.json
var placementSchema []byte

// PlacementSchema returns the schema of the placement variable.
func PlacementSchema() clusterv1.JSONSchemaProps {
	var schema clusterv1.JSONSchemaProps
	utilruntime.Must(json.Unmarshal(placementSchema, &schema))
	return schema
}

// FailureDomainSchema returns the schema of the failureDomain variable.
func FailureDomainSchema() clusterv1.JSONSchemaProps {
	schema := PlacementSchema().Properties["failureDomains"].Items.Properties["name"]
	schema.Description = "failureDomain is the domain of a MachineDeployment whose own failureDomain field is not set. " +
		"Give it for the whole cluster or as an override. It does not apply to the control plane."
	return schema
}
