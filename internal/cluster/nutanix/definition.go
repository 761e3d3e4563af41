// Package nutanix compares the definitions of a failure domain that a Cluster, its NutanixCluster and its NutanixMachines hold.
package nutanix

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-faultline/faultline/pkg/api"
)

// Definition is where a domain puts machines, in a form that can be compared. The zero value is none.
type Definition struct{ cluster, subnets string }

// Declared returns the definition in a domain's nutanix block.
func Declared(domain *api.FailureDomain) Definition {
	if domain == nil || domain.Nutanix == nil {
		return Definition{}
	}
	return define(domain.Nutanix.Cluster, domain.Nutanix.Subnets)
}

// Embedded returns the definitions in a NutanixCluster, by the domain's name.
func Embedded(cluster *unstructured.Unstructured) (map[string]Definition, error) {
	var read struct {
		Spec struct {
			FailureDomains []struct {
				Name    string                  `json:"name"`
				Cluster api.NutanixIdentifier   `json:"cluster"`
				Subnets []api.NutanixIdentifier `json:"subnets"`
			} `json:"failureDomains"`
		} `json:"spec"`
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(cluster.Object, &read)
	definitions := map[string]Definition{}
	for _, domain := range read.Spec.FailureDomains {
		definitions[domain.Name] = define(domain.Cluster, domain.Subnets)
	}
	return definitions, err
}

// MadeFrom returns the definition that the provider has copied into a NutanixMachine.
func MadeFrom(machine *unstructured.Unstructured) (Definition, error) {
	var read struct {
		Spec struct {
			Cluster api.NutanixIdentifier   `json:"cluster"`
			Subnets []api.NutanixIdentifier `json:"subnet"`
		} `json:"spec"`
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(machine.Object, &read)
	return define(read.Spec.Cluster, read.Spec.Subnets), err
}

// define disregards the order of the subnets, as the provider does.
func define(cluster api.NutanixIdentifier, subnets []api.NutanixIdentifier) Definition {
	text := func(id api.NutanixIdentifier) string { return fmt.Sprintf("%s=%q", id.Type, id.Name+id.UUID) }
	all := make([]string, len(subnets))
	for i, subnet := range subnets {
		all[i] = text(subnet)
	}
	slices.Sort(all)
	return Definition{text(cluster), strings.Join(all, ",")}
}
