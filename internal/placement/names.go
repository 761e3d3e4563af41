package placement

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// DefaultWeight is that of a domain that has none.
const DefaultWeight = 100

// PerDomain returns what a pool says of one of its domains, which may be nothing.
func PerDomain(p *api.WorkerPool, domain string) api.PoolDomain {
	if i := slices.IndexFunc(p.PerDomain, func(d api.PoolDomain) bool { return d.Name == domain }); i >= 0 {
		return p.PerDomain[i]
	}
	return api.PoolDomain{}
}

// Weight returns a pool's weight in a domain. declared is nil where the Cluster declares no domains.
func Weight(p *api.WorkerPool, domain string, declared *api.FailureDomain) int32 {
	if p.ReplicasPerDomain != nil {
		return DefaultWeight
	}
	return ptr.Deref(cmp.Or(PerDomain(p, domain).Weight, ptr.Deref(declared, api.FailureDomain{}).Weight), DefaultWeight)
}

// EntryName names a pool's entry in a domain.
func EntryName(p *api.WorkerPool, domain string) string {
	if name := PerDomain(p, domain).Entry; name != "" {
		return name
	}
	return DefaultEntryName(p.Name, domain)
}

// An entry's name is also a label's value.
const maxEntryName = validation.LabelValueMaxLength

// IsEntryName reports whether Cluster API takes a name for an entry.
func IsEntryName(name string) bool {
	return len(name) <= maxEntryName && len(validation.IsDNS1123Subdomain(name)) == 0
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// DefaultEntryName is <pool>-<domain>. If that is not a valid name, it is sanitized and gets a hash, so that different domains still give different names.
func DefaultEntryName(pool, domain string) string {
	name := pool + "-" + domain
	if IsEntryName(name) {
		return name
	}
	return sanitizedName(name, digest(pool, domain))
}

func sanitizedName(name, sum string) string {
	suffix := "-" + sum[:8]
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.TrimPrefix(strings.Trim(name[:min(len(name), maxEntryName-len(suffix))], "-")+suffix, "-")
}

// TakesMachineSpec reports whether a domain's machineSpec applies to an entry with these annotations. This is recorded on the entry,
// and not read from its pool, so that an entry that is leaving or has been ejected keeps its templates.
func TakesMachineSpec(annotations map[string]string) bool {
	return annotations[marks.MachineSpec] != "false"
}

// DomainLabelValue returns a domain's name as a label's value. A name that is not a valid value is sanitized, as in DefaultEntryName.
func DomainLabelValue(domain string) string {
	if len(validation.IsValidLabelValue(domain)) == 0 {
		return domain
	}
	return sanitizedName(domain, digest("", domain))
}
