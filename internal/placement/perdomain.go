package placement

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// checkPerDomain validates a pool's weights, its entries' names and its spill-over against its size and its domains.
func (l *Layout) checkPerDomain(p *api.WorkerPool, path *field.Path) field.ErrorList {
	const fixedPerDomain = "the pool has replicasPerDomain, so every domain gets the same number; remove this, or give the pool replicas"
	var errs field.ErrorList
	domains := l.ListedDomains(p)
	for i, d := range p.PerDomain {
		at := path.Child("perDomain").Key(d.Name)
		if slices.ContainsFunc(p.PerDomain[:i], func(other api.PoolDomain) bool { return other.Name == d.Name }) {
			errs = append(errs, refusal.Duplicate.Invalid(at.Child("name"), d.Name, "listed twice; remove one"))
		}
		if !slices.Contains(domains, d.Name) {
			errs = append(errs, refusal.InvalidPool.Invalid(at.Child("name"), d.Name, "not one of the pool's domains; remove it, or mend it: %s", words.OneOf(d.Name, domains)))
		}
		if d.Entry != "" && !IsEntryName(d.Entry) {
			errs = append(errs, refusal.InvalidPool.Invalid(at.Child("entry"), d.Entry, "use lower-case letters, digits, '-' and '.', starting and ending with a letter or digit"))
		}
		if d.Weight != nil && p.ReplicasPerDomain != nil {
			errs = append(errs, refusal.InvalidPool.Forbidden(at.Child("weight"), fixedPerDomain))
		}
	}
	if p.SpillOverAfterSeconds > 0 && p.ReplicasPerDomain != nil {
		errs = append(errs, refusal.InvalidPool.Forbidden(path.Child("spillOverAfterSeconds"), fixedPerDomain))
	}
	if len(domains) > 0 && len(l.domainsWithWeight(p, domains)) == 0 {
		errs = append(errs, refusal.InvalidPool.Forbidden(path, "each of the pool's domains has the weight 0, so all are standbys; give one a weight, in perDomain or in placement.failureDomains"))
	}
	return errs
}

// domainsWithWeight returns those of domains in which the pool's weight is not 0.
func (l *Layout) domainsWithWeight(p *api.WorkerPool, domains []string) []string {
	return slices.DeleteFunc(slices.Clone(domains), func(domain string) bool { return Weight(p, domain, l.Domain(domain)) == 0 })
}
