package placement

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// MaxEntries is the most MachineDeployments that Cluster API takes in a topology.
const MaxEntries = 2000

// PoolPath is where a pool is declared.
func PoolPath(name string) *field.Path { return Path.Child("workerPools").Key(name) }

// PoolThatReplaces returns the first pool whose replaces has a name, or nil.
func (l *Layout) PoolThatReplaces(name string) *api.WorkerPool {
	if i, found := l.replacing[name]; found {
		return &l.WorkerPools[i]
	}
	return nil
}

// Pool returns the pool of that name, or nil.
func (l *Layout) Pool(name string) *api.WorkerPool {
	i, found := sort.Find(len(l.WorkerPools), func(i int) int { return cmp.Compare(name, l.WorkerPools[i].Name) })
	if !found {
		return nil
	}
	return &l.WorkerPools[i]
}

// PoolDomains lists the domains that a pool spreads over now. Evacuated domains are left out, unless the pool
// has replicasPerDomain, whose Machines cannot move to another domain, or all its domains are evacuated.
func (l *Layout) PoolDomains(p *api.WorkerPool) []string {
	if p.ReplicasPerDomain != nil || l.IsStranded(p) {
		return l.ListedDomains(p)
	}
	return slices.DeleteFunc(l.ListedDomains(p), l.IsEvacuated)
}

// IsStranded reports whether a pool would leave evacuated domains, but has no other. It stays in those that it is in.
func (l *Layout) IsStranded(p *api.WorkerPool) bool {
	if p.ReplicasPerDomain != nil || len(l.Evacuated) == 0 {
		return false
	}
	return !slices.ContainsFunc(l.ListedDomains(p), func(domain string) bool { return !l.IsEvacuated(domain) })
}

// ListedDomains lists the domains that a pool may spread over, evacuated or not.
func (l *Layout) ListedDomains(p *api.WorkerPool) []string {
	if p.FailureDomains == nil {
		return l.DomainNames()
	}
	return slices.Compact(slices.Sorted(slices.Values(p.FailureDomains)))
}

// MayUse reports whether a pool's failureDomains allow a domain, declared or not.
func MayUse(p *api.WorkerPool, domain string) bool {
	return p.FailureDomains == nil || slices.Contains(p.FailureDomains, domain)
}

// Pool is the pool that the worker comes from, or "".
func (w Worker) Pool() string { return w.Labels[api.PoolLabel] }

// Leaving reports whether a pool keeps the worker only until its new machines are available.
func (w Worker) Leaving() bool {
	return w.Pool() != "" && w.Annotations[api.DomainFromAnnotation] == api.FromLeaving
}

// CheckPools returns every problem that prevents generating MachineDeployment entries from the pools.
func (l *Layout) CheckPools() field.ErrorList {
	var errs field.ErrorList
	owners, replacedBy := make(map[string]string, len(l.Workers)), map[string]string{}
	for _, w := range l.Workers {
		if w.Pool() == "" {
			owners[w.Name] = "an entry in workers.machineDeployments"
		}
	}
	for i := range l.WorkerPools {
		p := &l.WorkerPools[i]
		path := PoolPath(p.Name)
		errs = append(errs, checkPoolSize(p, path)...)
		errs = append(errs, l.checkPoolDomains(p, path)...)
		errs = append(errs, l.checkPerDomain(p, path)...)
		errs = append(errs, checkReplaces(p, replacedBy, path)...)
		errs = append(errs, checkMachineConditions(p, path)...)
		errs = append(errs, l.checkPoolEntry(p.MachineDeployment, path.Child("machineDeployment"))...)
		if len(validation.IsDNS1123Label(p.Name)) > 0 {
			errs = append(errs, refusal.InvalidPool.Invalid(path.Child("name"), p.Name, "use lower-case letters, digits and '-', starting and ending with a letter or digit"))
		}
		if i > 0 && l.WorkerPools[i-1].Name == p.Name {
			errs = append(errs, refusal.Duplicate.Invalid(path.Child("name"), p.Name, "declared twice; rename or remove one"))
			continue
		}
		owner := "an entry of the pool " + p.Name
		for _, domain := range l.ListedDomains(p) {
			name := EntryName(p, domain)
			if other, taken := owners[name]; taken {
				errs = append(errs, refusal.NameClash.Invalid(path, name, "the pool's entry for %s has the name of %s; rename or remove one of the two", domain, other))
			}
			owners[name] = owner
		}
		if len(owners) > MaxEntries {
			return append(errs, refusal.InvalidPool.Forbidden(Path.Child("workerPools"),
				"these make more than the %d MachineDeployments that a Cluster can have; use fewer pools, or narrow their failureDomains", MaxEntries))
		}
	}
	return errs
}

// checkMachineConditions is the rule that Cluster API's CRD has for an entry. Its error would name a generated one.
func checkMachineConditions(p *api.WorkerPool, path *field.Path) (errs field.ErrorList) {
	for i, c := range p.MachineDeployment.HealthCheck.Checks.UnhealthyMachineConditions {
		if slices.Contains([]string{"Ready", "Available", "HealthCheckSucceeded", "OwnerRemediated", "ExternallyRemediated"}, c.Type) {
			errs = append(errs, refusal.InvalidPool.Invalid(path.Child("machineDeployment", "healthCheck", "checks", "unhealthyMachineConditions").Index(i).Child("type"), c.Type,
				"this condition follows from the health check itself; name another"))
		}
	}
	return errs
}

func checkPoolSize(p *api.WorkerPool, path *field.Path) field.ErrorList {
	var given []string
	for name, set := range map[string]bool{"replicas": p.Replicas != nil, "replicasPerDomain": p.ReplicasPerDomain != nil, "autoscaling": p.Autoscaling != nil} {
		if set {
			given = append(given, name)
		}
	}
	slices.Sort(given)
	switch {
	case len(given) == 0:
		return field.ErrorList{refusal.InvalidPool.Required(path, "give the pool a size with replicas, replicasPerDomain or autoscaling")}
	case len(given) > 1:
		return field.ErrorList{refusal.InvalidPool.Invalid(path, strings.Join(given, ", "), "a pool has one size; keep one of these")}
	case p.Autoscaling != nil && p.Autoscaling.Min > p.Autoscaling.Max:
		return field.ErrorList{refusal.InvalidPool.Invalid(path.Child("autoscaling", "min"), p.Autoscaling.Min, "more than max, which is %d; lower it or raise max", p.Autoscaling.Max)}
	case p.Autoscaling != nil && p.MachineDeletion == api.ManualDeletion:
		return field.ErrorList{refusal.InvalidPool.Invalid(path.Child("machineDeletion"), string(p.MachineDeletion),
			"the autoscaler deletes Machines by itself; give the pool replicas or replicasPerDomain, or remove this")}
	}
	return nil
}

func (l *Layout) checkPoolDomains(p *api.WorkerPool, path *field.Path) field.ErrorList {
	path = path.Child("failureDomains")
	if p.FailureDomains == nil && len(l.FailureDomains) == 0 {
		return field.ErrorList{refusal.InvalidPool.Required(path, "the pool has no domain to spread over; declare some in placement.failureDomains")}
	}
	var errs field.ErrorList
	for i, domain := range p.FailureDomains {
		if slices.Contains(p.FailureDomains[:i], domain) {
			errs = append(errs, refusal.Duplicate.Invalid(path, domain, "listed twice; remove one"))
		}
		if len(l.FailureDomains) == 0 {
			errs = append(errs, checkDomainName(domain, path)...)
		}
		errs = append(errs, l.checkDeclared(domain, path)...)
	}
	return errs
}

// checkReplaces refuses a name that another pool replaces too. It records the pool's names in replacedBy, which maps each to its replacing pool.
func checkReplaces(p *api.WorkerPool, replacedBy map[string]string, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for _, name := range words.Names(p.Replaces) {
		if first, taken := replacedBy[name]; !taken {
			replacedBy[name] = p.Name
		} else if first != p.Name {
			errs = append(errs, refusal.Duplicate.Invalid(path.Child("replaces"), name, "the pool %s replaces this too; keep one of the two", first))
		}
	}
	return errs
}

// checkPoolEntry refuses the fields of a pool's machineDeployment that faultline sets from the pool.
func (l *Layout) checkPoolEntry(e clusterv1.MachineDeploymentTopology, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	refuse := func(set bool, at *field.Path, instead string) {
		if set {
			errs = append(errs, refusal.InvalidPool.Forbidden(at, "the pool decides this; use its %s instead", instead))
		}
	}
	refuse(e.Name != "", path.Child("name"), "name")
	refuse(e.Class != "", path.Child("class"), "class")
	refuse(e.Replicas != nil, path.Child("replicas"), "replicas")
	refuse(e.FailureDomain != "", path.Child("failureDomain"), "failureDomains")
	for kind, keys := range map[string]map[string]string{"labels": e.Metadata.Labels, "annotations": e.Metadata.Annotations} {
		for key := range keys {
			at := path.Child("metadata", kind).Key(key)
			refuse(key == clusterv1.AutoscalerMinSizeAnnotation || key == clusterv1.AutoscalerMaxSizeAnnotation, at, "autoscaling")
			if strings.HasPrefix(key, api.Prefix) {
				errs = append(errs, refusal.ReservedMark.Forbidden(at, "faultline writes this label or annotation itself; remove it"))
			}
		}
	}
	overrides, at := VariablesOf(e.Variables.Overrides), path.Child("variables", "overrides")
	refuse(overrides.FailureDomain != nil, at.Key(api.FailureDomainVariable), "failureDomains")
	return append(errs, l.checkWorkerOverrides(overrides, at)...)
}

// CheckExpanded refuses a pool that lacks an entry. Cluster API would delete that entry's machines.
func (l *Layout) CheckExpanded() field.ErrorList {
	type poolDomain struct{ pool, domain string }
	var errs field.ErrorList
	present := make(map[poolDomain]bool, len(l.Workers))
	for _, w := range l.Workers {
		if w.Pool() == "" || w.Leaving() {
			continue
		}
		present[poolDomain{w.Pool(), w.Domain}] = true
		if w.Domain != "" && !l.allowsDomain(w.Domain) {
			errs = append(errs, refusal.NotAdmitted.Forbidden(WorkerPath(w.Name), "it is left over in %s, which is no longer declared; %s", w.Domain, notAdmittedAdvice))
		}
	}
	for i, p := range l.WorkerPools {
		domains := l.PoolDomains(&l.WorkerPools[i])
		missing := slices.DeleteFunc(slices.Clone(domains), func(domain string) bool { return present[poolDomain{p.Name, domain}] })
		if len(missing) == 0 {
			continue
		}
		// A pool whose domains are all evacuated keeps the entries that it has, and gets no new ones.
		hasEntries := len(missing) < len(domains)
		if !hasEntries || !l.IsStranded(&l.WorkerPools[i]) {
			errs = append(errs, refusal.NotAdmitted.Forbidden(PoolPath(p.Name), "the pool has no entry for %s; %s", strings.Join(missing, ", "), notAdmittedAdvice))
		}
	}
	return errs
}
