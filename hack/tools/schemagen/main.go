// Schemagen prints the schema of the placement variable, generated from its Go type.
// Run it from the repository's root.
package main

import (
	"encoding/json"
	"errors"
	"log"
	"os"

	"golang.org/x/tools/go/packages"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	roots, err := loader.LoadRoots("./pkg/api")
	if err != nil {
		return err
	}
	registry := &markers.Registry{}
	if err := crdmarkers.Register(registry); err != nil {
		return err
	}
	parser := &crd.Parser{
		Collector: &markers.Collector{Registry: registry},
		Checker:   &loader.TypeChecker{NodeFilters: []loader.NodeFilter{crd.Generator{}.CheckFilter()}},
	}
	crd.AddKnownTypes(parser)
	parser.NeedPackage(roots[0])
	placement := crd.TypeIdent{Package: roots[0], Name: "Placement"}
	parser.NeedFlattenedSchemaFor(placement)
	if loader.PrintErrors(roots, packages.TypeError) {
		return errors.New("the types have errors")
	}

	schema := parser.FlattenedSchemata[placement]
	crd.EditSchema(&schema, variableDialect{})
	dropWhatThePoolDecides(schema.Properties["workerPools"].Items.Schema)
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(schema)
}

// variableDialect drops the keywords that a CRD's schema has and a variable's does not.
type variableDialect struct{}

func (v variableDialect) Visit(schema *apiextensionsv1.JSONSchemaProps) crd.SchemaVisitor {
	if schema != nil {
		schema.XListType, schema.XListMapKeys, schema.XMapType = nil, nil, nil
	}
	return v
}

// dropWhatThePoolDecides leaves the other fields of Cluster API's own type in machineDeployment.
func dropWhatThePoolDecides(pool *apiextensionsv1.JSONSchemaProps) {
	entry := pool.Properties["machineDeployment"]
	for _, name := range []string{"name", "class", "failureDomain", "replicas"} {
		delete(entry.Properties, name)
	}
	entry.Required = nil
	pool.Properties["machineDeployment"] = entry
}
