package cluster

import (
	"cmp"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Domain returns the domain of an entry's machines, or "" where that is left to the provider.
func (s *State) Domain(e entries.Entry) string {
	domain, _ := s.domainOf(e)
	return domain
}

// domainOf applies the order of precedence. from is empty where the user wrote the field itself.
func (s *State) domainOf(e entries.Entry) (domain, from string) {
	if s.foreign {
		return cmp.Or(e.FailureDomain, s.WorkerClass(e.Class).FailureDomain), ""
	}
	if from := e.Metadata.Annotations[api.DomainFromAnnotation]; entries.Pool(e) != "" && byPool(from) {
		return e.FailureDomain, from
	}
	if e.FailureDomain != "" && !HasFilledInDomain(e) {
		return e.FailureDomain, ""
	}
	if domain, from := s.Layout.DomainByVariable(placement.VariablesOf(e.Variables.Overrides)); domain != "" {
		return domain, from
	}
	if domain := s.WorkerClass(e.Class).FailureDomain; domain != "" {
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
func (s *State) MarkDomains() {
	active, patchesWorkers := s.Layout.Active(), s.Layout.PatchesWorkers()
	for i := range s.Entries() {
		e := &s.Entries()[i]
		domain, from := s.domainOf(*e)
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
	s.ReadWorkers()
}
