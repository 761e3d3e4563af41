package patches

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/placement"
)

var docker = provider{
	cluster: func(d document, l *placement.Layout) field.ErrorList {
		setDockerDomains(d, l, "failureDomains")
		return nil
	},
}

var dev = provider{
	cluster: func(d document, l *placement.Layout) field.ErrorList {
		if d.get("backend", "inMemory") == nil {
			setDockerDomains(d, l, "backend", "docker", "failureDomains")
			return nil
		}
		// The in-memory backend has no field for domains, so they travel in an annotation.
		annotations := objectAt(d.root, []string{"spec", "template", "metadata", "annotations"})
		annotation, _ := annotations[api.DomainsAnnotation].(string)
		data, err := json.Marshal(sortedByName(dockerDomains(byName(objectsIn(decode([]byte(annotation)))), l)))
		if err != nil {
			return field.ErrorList{refusal.InternalError.Of(field.InternalError(d.specPath(), err))}
		}
		annotations[api.DomainsAnnotation] = string(data)
		return nil
	},
}

// setDockerDomains writes a map in v1beta1, and a sorted list since.
func setDockerDomains(d document, l *placement.Layout, path ...string) {
	if d.Version != "v1beta1" {
		d.set(sortedByName(dockerDomains(byName(d.objects(path...)), l)), path...)
		return
	}
	written := objectAt(d.root, inSpec(path...))
	existing := map[string]object{}
	for name := range written {
		existing[name] = objectAt(written, []string{name})
	}
	clear(written)
	for name, domain := range dockerDomains(existing, l) {
		written[name] = domain
	}
}

// dockerDomains returns the declared domains, each with the attributes that the template gave it.
func dockerDomains(existing map[string]object, l *placement.Layout) map[string]object {
	domains := map[string]object{}
	if len(l.ControlPlane) == 0 {
		domains = existing
	}
	for _, name := range l.DomainNames() {
		if domains[name] = existing[name]; domains[name] == nil {
			domains[name] = object{}
		}
	}
	flagControlPlane(domains, l)
	return domains
}
