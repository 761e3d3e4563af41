package model

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// breakMachine has the oldest available Machine fail for good, in the way that a script's verb says.
func (w *World) breakMachine(d *deployment, verb string) {
	if working := d.filter(func(m *machine) bool { return m.state == available }); len(working) > 0 {
		m := working[0]
		m.broken, m.overdue, m.reclaimed = true, verb == "break", verb == "reclaim"
		w.excuseMachine(d, m)
		w.set(d, m, lost)
	}
}

// isChecked reports whether the health check looks at a Machine, and may act.
func (d *deployment) isChecked(m *machine) bool {
	skips := func(m *machine) bool {
		return m.has(clusterv1.MachineSkipRemediationAnnotation) || d.object.Annotations[clusterv1.MachineSkipRemediationAnnotation] == marks.Ours
	}
	if m.chosen || m.blank || skips(m) {
		return false
	}
	limit := d.applied.HealthCheck.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo
	if limit == nil {
		return true
	}
	targets := d.filter(func(m *machine) bool { return !skips(m) })
	allowed, _ := intstr.GetScaledValueFromIntOrPercent(limit, len(targets), false)
	return len(slices.DeleteFunc(targets, func(m *machine) bool { return m.state == available })) <= allowed
}

// in returns the Machines in a domain that have had a Node, and still have their instance.
func (w *World) in(domain string) (machines []*machine) {
	for _, d := range w.deployments {
		machines = append(machines, d.filter(func(m *machine) bool {
			return m.set.build.domain == domain && m.alive() && m.state != starting && !m.reclaimed
		})...)
	}
	return machines
}

func (w *World) answers(domain string) bool {
	return slices.ContainsFunc(w.in(domain), func(m *machine) bool { return m.state != lost })
}

// timeOut has the health checks choose the Machines whose Nodes do not answer. Their timeouts are longer than any controller takes, so
// that is for a World at rest. It fails if they choose one that has fallen silent with its domain, or has been kept, and is not back yet.
func (w *World) timeOut() {
	if !w.healthChecks || w.paused() || w.manifest.class == foreign {
		return
	}
	for _, d := range w.deployments {
		for _, m := range d.filter(func(m *machine) bool { return m.state == lost }) {
			domain := m.set.build.domain
			withDomain := slices.DeleteFunc(w.in(domain), func(other *machine) bool { return other.broken || other.lostAt != m.lostAt || other.blank })
			silent := len(withDomain) > 1 && !w.answers(domain) && w.manifest.placement.OnDomainFailure.Action != api.Ignore
			known := domain != "" && !m.reclaimed && !w.unadmitted && !slices.ContainsFunc(w.in(domain), func(m *machine) bool { return m.blank })
			m.owedHold = known && (m.owedHold || silent || w.manifest.keeps(domain))
			if !d.isChecked(m) {
				continue
			}
			if m.owedHold && !w.manifest.terms[domain].GiveUpWorkers {
				w.failf("the health check chooses %s, whose domain is silent or kept", m.object.Name)
			}
			m.chosen = true
			w.set(d, m, m.state)
		}
	}
}

// giveUpFailed deletes the Machines that have failed for good, where status advises that as the last resort.
// They keep a domain from recovering, or a pool that cannot leave an evacuated domain from ending its move.
func (w *World) giveUpFailed() {
	s := w.survey()
	if s.State == nil {
		return
	}
	giveUp := func(d *deployment, m *machine) {
		w.nameMachine("delete", d, slices.Index(d.filter((*machine).alive), m))
	}
	for _, domain := range s.State.Held {
		for _, name := range s.State.Live.Health[domain].Absent {
			if d, m := w.machine(name); m.broken && !w.manifest.keeps(domain) && w.health[domain] != dead {
				giveUp(d, m)
			}
		}
	}
	for _, p := range s.Pools {
		for _, wait := range p.Waits {
			if d := w.deployment(wait.Entry); wait.For == engine.Availability && w.manifest.keeps(wait.Domain) && w.health[wait.Domain] != dead {
				for _, m := range d.filter(func(m *machine) bool { return m.alive() && m.broken }) {
					giveUp(d, m)
				}
			}
		}
	}
}
