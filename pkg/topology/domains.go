package topology

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// domainOf applies the order of precedence. from is empty where the user wrote the field itself.
func (t *Topology) domainOf(e entry) (domain, from string) {
	if from := e.Metadata.Annotations[api.DomainFromAnnotation]; poolOf(e) != "" && byPool(from) {
		return e.FailureDomain, from
	}
	if e.FailureDomain != "" && !filledIn(e) {
		return e.FailureDomain, ""
	}
	if domain, from := t.DomainByVariable(placement.VariablesOf(e.Variables.Overrides)); domain != "" {
		return domain, from
	}
	if domain := t.workerClass(e.Class).FailureDomain; domain != "" {
		return domain, api.FromClass
	}
	return "", ""
}

func byPool(from string) bool { return from == api.FromPool || from == api.FromLeaving }

// filledIn reports whether an entry's failureDomain is still what faultline took from a variable or a class.
func filledIn(e entry) bool {
	from := e.Metadata.Annotations[api.DomainFromAnnotation]
	return from != "" && !byPool(from) && e.FailureDomain == e.Metadata.Annotations[api.DomainAnnotation]
}

// markDomains writes each entry's domain into its field and its annotations. A class's domain is
// filled in too: else an edit to the class would move the machines before the annotation follows.
func (t *Topology) markDomains() {
	active, patchesWorkers := t.Active(), t.PatchesWorkers()
	for i := range t.entries() {
		e := &t.entries()[i]
		domain, from := t.domainOf(*e)
		if filledIn(*e) {
			e.FailureDomain = ""
		}
		unmark(&e.Metadata)
		if !active {
			continue
		}
		e.FailureDomain = domain
		if domain != "" || patchesWorkers {
			annotate(&e.Metadata, api.DomainAnnotation, domain)
		}
		if from != "" {
			annotate(&e.Metadata, api.DomainFromAnnotation, from)
		}
	}
}

func annotate(meta *clusterv1.ObjectMeta, key, value string) {
	if meta.Annotations == nil {
		meta.Annotations = map[string]string{}
	}
	meta.Annotations[key] = value
}

func label(meta *clusterv1.ObjectMeta, key, value string) {
	if meta.Labels == nil {
		meta.Labels = map[string]string{}
	}
	meta.Labels[key] = value
}

func unlabel(meta *clusterv1.ObjectMeta, key string) {
	if delete(meta.Labels, key); len(meta.Labels) == 0 {
		meta.Labels = nil
	}
}

// Disown takes all of faultline's marks off an entry.
func Disown(e *clusterv1.MachineDeploymentTopology) {
	unlabel(&e.Metadata, api.PoolLabel)
	unmark(&e.Metadata)
}

func unmark(meta *clusterv1.ObjectMeta) {
	delete(meta.Annotations, api.DomainAnnotation)
	delete(meta.Annotations, api.DomainFromAnnotation)
	if len(meta.Annotations) == 0 {
		meta.Annotations = nil
	}
}
