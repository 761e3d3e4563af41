package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// maxDomains is the most that the schema lets a Cluster declare.
const maxDomains = 100

var evacuatePath = field.NewPath("metadata", "annotations").Key(api.EvacuateAnnotation)

// ParseEvacuation returns the domains in the annotation's value, sorted.
func ParseEvacuation(value string) []string {
	var names []string
	for name := range strings.SplitSeq(value, ",") {
		name = strings.TrimSpace(name)
		if name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// IsEvacuated reports whether the annotation names a domain.
func (l *Layout) IsEvacuated(domain string) bool {
	_, found := slices.BinarySearch(l.Evacuated, domain)
	return found
}

// KnownDomains lists the domains that can be evacuated: the declared ones, or else those that pools name.
func (l *Layout) KnownDomains() []string {
	if len(l.FailureDomains) > 0 {
		return l.DomainNames()
	}
	var names []string
	for _, p := range l.WorkerPools {
		names = append(names, p.FailureDomains...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// CheckEvacuable refuses the names that are no domain of the Cluster. It is for names that are new
// in the annotation: an old name may remain after its domain is removed.
func (l *Layout) CheckEvacuable(names []string) field.ErrorList {
	if len(names) > maxDomains {
		return field.ErrorList{refusal.UndeclaredDomain.TooMany(evacuatePath, len(names), maxDomains, "list only domains that the Cluster has")}
	}
	var errs field.ErrorList
	known := l.KnownDomains()
	for _, name := range names {
		if len(known) == 0 {
			errs = append(errs, refusal.UndeclaredDomain.Invalid(evacuatePath, name,
				"the Cluster declares no domain; list them in placement.failureDomains, or have faultline plan --adopt do that"))
		} else if !slices.Contains(known, name) {
			errs = append(errs, refusal.UndeclaredDomain.Invalid(evacuatePath, name, "not declared in placement.failureDomains; %s", words.OneOf(name, known)))
		}
	}
	return errs
}

// warnNotEvacuated names the workers that an evacuation does not move.
func (l *Layout) warnNotEvacuated() []string {
	var warnings []string
	for i, p := range l.WorkerPools {
		stays := slices.DeleteFunc(l.PoolDomains(&l.WorkerPools[i]), func(d string) bool { return !l.IsEvacuated(d) })
		switch {
		case len(stays) == 0:
		case p.ReplicasPerDomain == nil:
			warnings = append(warnings, fmt.Sprintf("the pool %s has no domain but the evacuated %s, so it stays where it is; to move it, add a domain to its failureDomains", p.Name, words.List(stays)))
		default:
			warnings = append(warnings, fmt.Sprintf("the pool %s has replicasPerDomain, so it stays in the evacuated %s; to leave, narrow its failureDomains", p.Name, words.List(stays)))
		}
	}
	for _, w := range l.Workers {
		if w.Pool() == "" && l.IsEvacuated(w.Domain) {
			warnings = append(warnings, fmt.Sprintf("the MachineDeployment %s is hand-written, so it stays in the evacuated %s; to leave, change its failureDomain", w.Name, w.Domain))
		}
	}
	return warnings
}

// EvacuateAfter is how long a domain's Nodes must be unresponsive before faultline evacuates it, if automatic evacuation is on.
func (l *Layout) EvacuateAfter() time.Duration {
	return time.Duration(cmp.Or(l.OnDomainFailure.AfterSeconds, api.DefaultAfterSeconds)) * time.Second
}
