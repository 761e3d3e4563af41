package placement

import (
	"crypto/sha256"
	"encoding/json"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/utils/lru"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/strict"
	"github.com/capi-faultline/faultline/pkg/api"
)

// maxPlacementBytes bounds the work of one request; the schema bounds only the counts.
const maxPlacementBytes = 256 << 10

var placementValidator = sync.OnceValue(func() validation.SchemaValidator {
	data, err := json.Marshal(api.PlacementSchema())
	utilruntime.Must(err)
	var schema spec.Schema
	utilruntime.Must(json.Unmarshal(data, &schema))
	return validation.NewSchemaValidatorFromOpenAPI(&schema)
})

// validDigests holds the digests of values that fit the schema. Checking one takes longer than all the rules,
// and the same value comes with every reconcile.
var validDigests = lru.New(4096)

// Decode reads the placement variable and validates it against its schema. Admission needs that,
// because it runs before Cluster API has validated anything.
func Decode(data []byte, path *field.Path) (api.Placement, field.ErrorList) {
	if len(data) > maxPlacementBytes {
		return api.Placement{}, field.ErrorList{refusal.InvalidVariable.Forbidden(path,
			"larger than %d KiB; move what pools and domains have in common into the ClusterClass", maxPlacementBytes>>10)}
	}
	var errs field.ErrorList
	digest := sha256.Sum256(data)
	if _, known := validDigests.Get(digest); !known {
		var value any
		if err := utiljson.Unmarshal(data, &value); err != nil {
			return api.Placement{}, field.ErrorList{refusal.InvalidVariable.Forbidden(path, "%v", err)}
		}
		errs = validation.ValidateCustomResource(path, value, placementValidator())
		if len(errs) == 0 {
			validDigests.Add(digest, nil)
		}
	}
	for _, err := range errs {
		err.Origin = string(refusal.InvalidVariable)
		if err.Type == field.ErrorTypeTypeInvalid && strings.Contains(err.Detail, "must be of type string") {
			err.Detail += `; if it is text, put it in quotes, as in "1"`
		}
	}
	placement, undecodable := strict.Decode[api.Placement](data, path, refusal.InvalidVariable)
	for _, err := range undecodable {
		// The schema has already named a value of the wrong type, and by its exact path.
		if len(errs) == 0 || err.Type != field.ErrorTypeTypeInvalid {
			errs = append(errs, err)
		}
	}
	return placement, errs
}
