package placement

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/words"
)

// Quorum reports whether an etcd of this size keeps its quorum after the loss of any one domain, given its healthy members in each.
func Quorum(size int32, healthy map[string]int32) bool {
	var total, most int32
	for _, n := range healthy {
		total, most = total+n, max(most, n)
	}
	return total-most > size/2
}

// Warnings lists what is valid but probably not intended. replicas are the control plane's.
func (l *Layout) Warnings(replicas *int32) []string {
	var warnings []string
	replicasKnown := replicas != nil && *replicas >= 0
	placesControlPlane := len(l.ControlPlane) > 0 && !l.ControlPlaneMachine.Empty()
	if replicasKnown && placesControlPlane && !Quorum(*replicas, SplitEvenly(*replicas, l.ControlPlane, "", nil)) {
		warnings = append(warnings, fmt.Sprintf("the control plane spreads %s over %s, so losing one domain can cost etcd its quorum; "+
			"it needs 3, 5 or 7 replicas over at least 3 domains", words.Count(*replicas, "machine"), strings.Join(l.ControlPlane, ", ")))
	}
	for i, p := range l.WorkerPools {
		maxReplicas := ptr.Deref(p.Replicas, 0)
		domains := len(l.domainsWithWeight(&p, l.PoolDomains(&l.WorkerPools[i])))
		if p.Autoscaling != nil {
			maxReplicas = p.Autoscaling.Max
		}
		if maxReplicas > 0 && int(maxReplicas) < domains {
			warnings = append(warnings, fmt.Sprintf("the pool %s has at most %s for %d domains, so some stay empty; raise its size or narrow its failureDomains",
				p.Name, words.Count(maxReplicas, "machine"), domains))
		}
	}
	return slices.Concat(warnings, l.warnNotEvacuated(), append(l.warnRollout(), l.warnTiming()...))
}
