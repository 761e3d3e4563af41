package patches

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
)

// GCP makes every listed zone the control plane's. A worker needs no entry: it goes where its Machine says.
var gcp = provider{
	// The provider's source was read at 5e0bb3b.
	manual:        manual{"GCP", "gcp", "failureDomains", "Its v1beta1 CRDs"},
	machines:      map[string]machine{"GCPMachineTemplate": {zoneLabels: []string{corev1.LabelTopologyZone, "topology.gke.io/zone"}}},
	patchCluster:  setNamesAt("failureDomains"),
	listedDomains: namesAt("failureDomains"),
	check:         checkGCP,
	statusLagHint: "GCP's provider ignores a name that is not a zone of the cluster's region, so check each against gcloud compute zones list",
	quirks: ProviderQuirks{
		BalancesByCount: true,
		Stalls:          "GCP's provider refuses Cluster API's dry run of a change to a GCPMachineTemplate that is in use, " + stallsTopology,
	},
}

// checkGCP refuses workers with no domain. The provider looks for their instances in the first zone
// of the list, so it would lose them whenever that changes.
func checkGCP(l *placement.Layout) (warnings []string, errs field.ErrorList) {
	for _, w := range l.Workers {
		if w.Domain == "" && len(l.ControlPlane) > 0 {
			errs = append(errs, refusal.Unsupported.Required(placement.WorkerPath(w.Name).Child("failureDomain"),
				"GCP's provider loses a machine with no domain when the control plane's first zone changes; give this MachineDeployment a failureDomain, "+
					"and while any such machine exists say controlPlane: false on every domain"))
		}
	}
	return nil, errs
}
