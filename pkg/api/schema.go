package api

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/utils/lru"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/strict"
)

// maxPlacementBytes bounds the work of one request; the schema bounds only the counts.
const maxPlacementBytes = 256 << 10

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

var placementValidator = sync.OnceValue(func() validation.SchemaValidator {
	var schema spec.Schema
	utilruntime.Must(json.Unmarshal(placementSchema, &schema))
	return validation.NewSchemaValidatorFromOpenAPI(&schema)
})

// fitting holds the digests of values that fit the schema. Checking one takes longer than all the rules,
// and the same value comes with every reconcile.
var fitting = lru.New(4096)

// DecodePlacement reads the placement variable and holds it to its schema. Admission needs that,
// because it runs before Cluster API has validated anything.
func DecodePlacement(data []byte, path *field.Path) (Placement, field.ErrorList) {
	if len(data) > maxPlacementBytes {
		return Placement{}, field.ErrorList{refusal.InvalidVariable.Forbidden(path,
			"larger than %d KiB; move what pools and domains have in common into the ClusterClass", maxPlacementBytes>>10)}
	}
	var errs field.ErrorList
	digest := sha256.Sum256(data)
	if _, known := fitting.Get(digest); !known {
		var value any
		if err := utiljson.Unmarshal(data, &value); err != nil {
			return Placement{}, field.ErrorList{refusal.InvalidVariable.Forbidden(path, "%v", err)}
		}
		if errs = validation.ValidateCustomResource(path, value, placementValidator()); len(errs) == 0 {
			fitting.Add(digest, nil)
		}
	}
	for _, err := range errs {
		err.Origin = string(refusal.InvalidVariable)
	}
	placement, undecodable := strict.Decode[Placement](data, path, refusal.InvalidVariable)
	for _, err := range undecodable {
		// The schema has already named a value of the wrong type, and by its exact path.
		if len(errs) == 0 || err.Type != field.ErrorTypeTypeInvalid {
			errs = append(errs, err)
		}
	}
	return placement, errs
}
