package patches

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
)

// The two lists of a Nutanix cluster. Its CRD refuses both being present, even empty.
const (
	embeddedList  = "failureDomains"
	referenceList = "controlPlaneFailureDomains"
)

var nutanix = provider{
	// The provider's source was read at 946f0db.
	manual: manual{"Nutanix", "nutanix", embeddedList + "` or `" + referenceList, "Its v1beta1 CRDs"},
	machines: map[string]machine{"NutanixMachineTemplate": {
		publishesCapacity: true, pins: []string{"dataDisks.storageConfig.storageContainer.uuid"},
	}},
	patchCluster: setNutanixDomains,
	listedDomains: func(spec object) []string {
		return slices.AppendSeq(contractDomainsAt(embeddedList)(spec), maps.Keys(byName(objectsIn(spec[referenceList]))))
	},
	// The control plane's template keeps its cluster and subnet: a domain wins over them, and
	// removing them would start a rollout, perhaps before status.failureDomains is updated.
	patchWorkerMachine: func(d document, domain api.FailureDomain) {
		if domain.Nutanix != nil {
			d.set(identifier(domain.Nutanix.Cluster), "cluster")
			d.set(identifiers(domain.Nutanix.Subnets), "subnet")
		}
	},
	placesControlPlane: func(d document) bool {
		return len(d.objects(referenceList)) > 0 ||
			slices.ContainsFunc(d.objects(embeddedList), func(domain object) bool { return domain["controlPlane"] == true })
	},
	validateMachine: validateNutanixMachine,
	machineFields:   []string{"cluster", "subnet"},
	replacedFields:  []string{"cluster", "image", "project"},
	exclusiveFields: []string{"image", "imageLookup"},
}

// setNutanixDomains keeps embedded definitions that the Cluster does not declare, since machines may
// still be in them, but takes the control plane out of them.
func setNutanixDomains(d document, l *placement.Layout) field.ErrorList {
	embedded := byName(d.objects(embeddedList))
	for _, domain := range l.FailureDomains {
		if domain.Nutanix != nil {
			if embedded[domain.Name] == nil {
				embedded[domain.Name] = object{}
			}
			embedded[domain.Name]["cluster"] = identifier(domain.Nutanix.Cluster)
			embedded[domain.Name]["subnets"] = identifiers(domain.Nutanix.Subnets)
		}
	}
	declaredEmbedded := slices.DeleteFunc(l.DomainNames(), func(name string) bool { return embedded[name] == nil })
	if len(declaredEmbedded) == 0 {
		if len(l.ControlPlane) > 0 {
			references := map[string]object{}
			for _, name := range l.ControlPlane {
				references[name] = object{}
			}
			d.remove(embeddedList)
			d.set(sortedByName(references), referenceList)
		}
		return nil
	}

	// A worker finds its NutanixFailureDomain by name, so only the control plane's need the list.
	references := slices.DeleteFunc(l.Eligible(), func(name string) bool { return embedded[name] != nil })
	if len(l.ControlPlane) == 0 {
		references = slices.Sorted(maps.Keys(byName(d.objects(referenceList))))
	}
	var errs field.ErrorList
	for _, name := range references {
		errs = append(errs, refusal.NutanixDomain.Invalid(placement.DomainPath(name), name,
			"the control plane refers to this NutanixFailureDomain, but %s is embedded, and a Nutanix cluster cannot hold both kinds; "+
				"give every domain of the control plane a nutanix block, or make every domain a NutanixFailureDomain", strings.Join(declaredEmbedded, ", ")))
	}
	setControlPlaneFlags(embedded, l)
	d.remove(referenceList)
	d.set(sortedByName(embedded), embeddedList)
	return errs
}

func identifier(id api.NutanixIdentifier) object {
	return object{"type": id.Type, id.Type: id.Name + id.UUID}
}

func identifiers(ids []api.NutanixIdentifier) []any {
	values := make([]any, len(ids))
	for i, id := range ids {
		values[i] = identifier(id)
	}
	return values
}

func validateNutanixMachine(d document, placed bool) field.ErrorList {
	if placed || d.Kind != "NutanixMachineTemplate" {
		return nil
	}
	if d.get("cluster") != nil && len(d.objects("subnet")) > 0 {
		return nil
	}
	return field.ErrorList{refusal.NutanixMachineUnplaced.Required(d.specPath(),
		"these machines have no failure domain, so they need both cluster and subnet; give them a domain, or set both in the template")}
}

const maxEmbeddedName = 64

// checkNutanixBlocks runs on every provider, so that a nutanix block is never ignored.
func checkNutanixBlocks(l *placement.Layout) field.ErrorList {
	var errs field.ErrorList
	for _, domain := range l.FailureDomains {
		if domain.Nutanix == nil {
			continue
		}
		path := placement.DomainPath(domain.Name).Child("nutanix")
		if !l.Infrastructure.Empty() && l.Infrastructure.Kind != "NutanixClusterTemplate" {
			errs = append(errs, refusal.Unsupported.Forbidden(path, "the ClusterClass uses %s, not Nutanix; remove the block", l.Infrastructure.Kind))
			continue
		}
		namesMetroObject := strings.HasPrefix(domain.Name, "NutanixMetro/") || strings.HasPrefix(domain.Name, "NutanixMetroSite/")
		if len(domain.Name) > maxEmbeddedName || namesMetroObject {
			errs = append(errs, refusal.NutanixDomain.Forbidden(path,
				"an embedded domain's name has at most %d characters and does not name a metro object; rename the domain or remove the block", maxEmbeddedName))
		}
		for _, name := range []string{"cluster", "subnet"} {
			if domain.MachineSpec[name] != nil {
				errs = append(errs, refusal.NutanixDomain.Forbidden(placement.DomainPath(domain.Name).Child("machineSpec", name), "the domain's nutanix block decides this; remove it here"))
			}
		}
		errs = append(errs, checkIdentifier(domain.Nutanix.Cluster, path.Child("cluster"))...)
		for i, subnet := range domain.Nutanix.Subnets {
			at := path.Child("subnets").Index(i)
			errs = append(errs, checkIdentifier(subnet, at)...)
			if slices.Contains(domain.Nutanix.Subnets[:i], subnet) {
				errs = append(errs, refusal.Duplicate.Invalid(at, subnet.Name+subnet.UUID, "listed twice; remove one"))
			}
		}
	}
	return errs
}

func checkIdentifier(id api.NutanixIdentifier, path *field.Path) field.ErrorList {
	nameFitsType := (id.Type == "name") == (id.Name != "")
	uuidFitsType := (id.Type == "uuid") == (id.UUID != "")
	if nameFitsType && uuidFitsType {
		return nil
	}
	return field.ErrorList{refusal.NutanixDomain.Invalid(path.Child("type"), id.Type, "set %s, and only that, beside this type", id.Type)}
}
