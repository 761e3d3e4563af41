package patches

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
)

// byName indexes a template's list of domains.
func byName(domains []object) map[string]object {
	named := make(map[string]object, len(domains))
	for _, domain := range domains {
		if name, ok := domain["name"].(string); ok {
			named[name] = domain
		}
	}
	return named
}

// sortedByName makes a list of indexed domains.
func sortedByName(domains map[string]object) []any {
	sorted := make([]any, 0, len(domains))
	for _, name := range slices.Sorted(maps.Keys(domains)) {
		domains[name]["name"] = name
		sorted = append(sorted, domains[name])
	}
	return sorted
}

// setControlPlaneFlags sets controlPlane on every domain. If the layout gives the control plane no
// domain, the values that the template has are kept.
func setControlPlaneFlags(domains map[string]object, l *placement.Layout) {
	for name, domain := range domains {
		if _, flagged := domain["controlPlane"]; !flagged || len(l.ControlPlane) > 0 {
			domain["controlPlane"] = slices.Contains(l.ControlPlane, name)
		}
	}
}

// setNamesAt returns the patchCluster of a provider that takes the control plane's domains as a list of names.
func setNamesAt(path ...string) func(document, *placement.Layout) field.ErrorList {
	return func(d document, l *placement.Layout) field.ErrorList {
		if len(l.ControlPlane) > 0 {
			d.set(list(l.ControlPlane), path...)
		}
		return nil
	}
}

// setContractDomains writes domains in the shape of Cluster API's contract: a map in v1beta1, and a sorted list since.
func setContractDomains(d document, l *placement.Layout, path ...string) {
	if d.Version != "v1beta1" {
		d.set(sortedByName(contractDomains(byName(d.objects(path...)), l)), path...)
		return
	}
	written := objectAt(d.root, inSpec(path...))
	existing := map[string]object{}
	for name := range written {
		existing[name] = objectAt(written, []string{name})
	}
	clear(written)
	for name, domain := range contractDomains(existing, l) {
		written[name] = domain
	}
}

// contractDomains returns the declared domains, each with the attributes that the template gave it.
func contractDomains(existing map[string]object, l *placement.Layout) map[string]object {
	domains := map[string]object{}
	if len(l.ControlPlane) == 0 {
		domains = existing
	}
	for _, name := range l.DomainNames() {
		domains[name] = existing[name]
		if domains[name] == nil {
			domains[name] = object{}
		}
	}
	setControlPlaneFlags(domains, l)
	return domains
}

// ListedDomains returns the control plane's domains as an infrastructure cluster names them, sorted. It returns none where its provider finds them elsewhere.
func ListedDomains(l *placement.Layout, cluster *unstructured.Unstructured) []string {
	listed := providers[l.Infrastructure].listedDomains
	if listed == nil || cluster == nil {
		return nil
	}
	spec, _ := cluster.Object["spec"].(object)
	return sets.List(sets.New(listed(spec)...))
}

// namesAt reads what setNamesAt writes.
func namesAt(path ...string) func(object) []string {
	return func(spec object) []string {
		names, _, _ := unstructured.NestedStringSlice(spec, path...)
		return names
	}
}

// contractDomainsAt reads what setContractDomains writes.
func contractDomainsAt(path ...string) func(object) []string {
	return func(spec object) (names []string) {
		value, _, _ := unstructured.NestedFieldNoCopy(spec, path...)
		domains := byName(objectsIn(value))
		asMap, _ := value.(object)
		for name, domain := range asMap {
			domains[name], _ = domain.(object)
		}
		for name, domain := range domains {
			if domain["controlPlane"] == true {
				names = append(names, name)
			}
		}
		return names
	}
}
