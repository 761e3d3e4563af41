package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/pkg/api"
)

func TestEveryFieldIsDescribedAndEveryListBounded(t *testing.T) {
	var walk func(path string, schema clusterv1.JSONSchemaProps)
	walk = func(path string, schema clusterv1.JSONSchemaProps) {
		for name, property := range schema.Properties {
			assert.NotEmpty(t, property.Description, "%s.%s", path, name)
			walk(path+"."+name, property)
		}
		if schema.Items != nil {
			assert.NotNil(t, schema.MaxItems, path)
			walk(path+"[]", *schema.Items)
		}
	}
	walk("placement", api.PlacementSchema())
}

func TestFailureDomainTakesWhatADomainsNameDoes(t *testing.T) {
	schema := api.FailureDomainSchema()
	schema.Description = ""
	assert.Equal(t, clusterv1.JSONSchemaProps{Type: "string", MinLength: new(int64(1)), MaxLength: new(int64(256))}, schema)
}
