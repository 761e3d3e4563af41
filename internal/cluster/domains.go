package cluster

import (
	"cmp"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Domain returns the domain of an entry's machines, or "" where that is left to the provider.
func (t *State) Domain(e entries.Entry) string {
	domain, _ := t.domainOf(e)
	return domain
}

// domainOf applies the order of precedence. from is empty where the user wrote the field itself.
func (t *State) domainOf(e entries.Entry) (domain, from string) {
	if t.foreign {
		return cmp.Or(e.FailureDomain, t.WorkerClass(e.Class).FailureDomain), ""
	}
	if from := e.Metadata.Annotations[api.DomainFromAnnotation]; entries.Pool(e) != "" && byPool(from) {
		return e.FailureDomain, from
	}
	if e.FailureDomain != "" && !HasFilledInDomain(e) {
		return e.FailureDomain, ""
	}
	if domain, from := t.Layout.DomainByVariable(placement.VariablesOf(e.Variables.Overrides)); domain != "" {
		return domain, from
	}
	if domain := t.WorkerClass(e.Class).FailureDomain; domain != "" {
		return domain, api.FromClass
	}
	return "", ""
}

func byPool(from string) bool { return from == api.FromPool || from == api.FromLeaving }

// HasFilledInDomain reports whether an entry's failureDomain is still what faultline took from a variable or a class.
func HasFilledInDomain(e entries.Entry) bool {
	from := e.Metadata.Annotations[api.DomainFromAnnotation]
	return from != "" && !byPool(from) && e.FailureDomain == e.Metadata.Annotations[api.DomainAnnotation]
}

// MarkDomains writes each entry's domain into its field and its annotations. A class's domain is
// filled in too: else an edit to the class would move the machines before the annotation follows.
func (t *State) MarkDomains() {
	active, patchesWorkers := t.Layout.Active(), t.Layout.PatchesWorkers()
	for i := range t.Entries() {
		e := &t.Entries()[i]
		domain, from := t.domainOf(*e)
		if HasFilledInDomain(*e) {
			e.FailureDomain = ""
		}
		entries.Unannotate(e, api.DomainAnnotation, api.DomainFromAnnotation)
		if !active {
			continue
		}
		e.FailureDomain = domain
		if domain != "" || patchesWorkers {
			entries.Annotate(e, api.DomainAnnotation, domain)
		}
		if from != "" {
			entries.Annotate(e, api.DomainFromAnnotation, from)
		}
	}
	t.ReadWorkers()
}
