package patches

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
)

var docker = provider{
	manual:   manual{"Docker", "docker-and-dev", "failureDomains", "Cluster API v1.14.2"},
	machines: map[string]machine{"DockerMachineTemplate": {publishesCapacity: true}},
	patchCluster: func(d document, l *placement.Layout) field.ErrorList {
		setContractDomains(d, l, "failureDomains")
		return nil
	},
	listedDomains: contractDomainsAt("failureDomains"),
}

var dev = provider{
	manual:   manual{"Dev", "docker-and-dev", "failureDomains", "Cluster API v1.14.2, with Machines"},
	machines: map[string]machine{"DevMachineTemplate": {publishesCapacity: true}},
	patchCluster: func(d document, l *placement.Layout) field.ErrorList {
		if d.get("backend", "inMemory") == nil {
			setContractDomains(d, l, "backend", "docker", "failureDomains")
			return nil
		}
		// The in-memory backend has no field for domains, so they are written to an annotation.
		annotations := objectAt(d.root, []string{"spec", "template", "metadata", "annotations"})
		annotation, _ := annotations[api.DomainsAnnotation].(string)
		data, err := json.Marshal(sortedByName(contractDomains(byName(objectsIn(decode([]byte(annotation)))), l)))
		if err != nil {
			return field.ErrorList{refusal.InternalError.Of(field.InternalError(d.specPath(), err))}
		}
		annotations[api.DomainsAnnotation] = string(data)
		return nil
	},
	listedDomains: contractDomainsAt("backend", "docker", "failureDomains"),
}
