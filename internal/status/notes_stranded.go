package status

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/workload"
)

// maxStranded is how many findings of one kind are named for a domain.
const maxStranded = 20

// StrandedNotes say what cannot leave a domain, with the way out and its risk.
func StrandedNotes(s *cluster.State, domain string, findings []workload.Finding) (notes []Note) {
	told := map[workload.Problem]int{}
	for _, f := range findings {
		if told[f.Problem]++; told[f.Problem] <= maxStranded {
			notes = append(notes, strandedNote(s, domain, f))
		}
	}
	if more := len(findings) - len(notes); more > 0 {
		notes = append(notes, warning(Stranded, "the same is true in %s of %d more", domain, more))
	}
	return notes
}

func strandedNote(s *cluster.State, domain string, f workload.Finding) Note {
	const startAnew = "; it can run only there, unless you delete the claim and then the Pod, which loses the volume's data"
	deleteClaim := s.WorkloadKubectl("-n", f.Namespace, "delete", "pvc", f.Claim, "--wait=false")
	switch f.Problem {
	case workload.LocalVolume:
		return warning(Stranded, "the local volume of the claim %s ties %s to the Node %s in %s"+startAnew, f.Claim, podOf(f), f.Node, domain).run(deleteClaim)
	case workload.ZonalVolume:
		return warning(Stranded, "the zonal volume of the claim %s ties %s to %s"+startAnew, f.Claim, podOf(f), domain).run(deleteClaim)
	case workload.StuckTerminating:
		return warning(Stranded, "%s is stuck terminating on the Node %s in %s, which does not answer; only if that machine is surely off, "+
			"release its Pods and volumes, since two copies would otherwise run and write at once", podOf(f), f.Node, domain,
		).run(s.WorkloadKubectl("taint", "node", f.Node, corev1.TaintNodeOutOfService+"=nodeshutdown:NoExecute"))
	}
	return warning(Stranded, "%s has no majority of ready Pods outside %s, so it may stop without that domain; spread its Pods over more domains, "+
		"or mend those that are not ready", objectOf(f), domain)
}

// StrandedNotKnown is for a workload cluster that a command cannot read.
func StrandedNotKnown(domain string, why workload.Unseen) Note {
	cause := "the workload cluster cannot be read"
	if why == workload.NoAccess {
		cause = "you cannot get the Cluster's kubeconfig Secret"
	}
	return warning(Stranded, "it is not known which Pods cannot leave %s, since %s", domain, cause)
}
