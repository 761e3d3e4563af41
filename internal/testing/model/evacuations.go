package model

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/pkg/api"
)

// evacuate leaves a domain's terms as they are, unless there are words. No manifest changes an evacuation that faultline has begun.
func (m *Manifest) evacuate(domain string, words []string) {
	if m.evacuated = sets.List(sets.New(m.evacuated...).Insert(domain)); len(words) == 0 || m.automatic == domain {
		return
	}
	var term evacuation.Term
	for _, word := range words {
		if seconds, timed := strings.CutPrefix(word, "for="); timed {
			term.Until = time.Now().UTC().Add(time.Duration(number(seconds)) * time.Second)
		}
		term.GiveUpWorkers, term.Drain = term.GiveUpWorkers || word == "giveup", term.Drain || word == "drain"
	}
	if m.terms == nil {
		m.terms = evacuation.Terms{}
	}
	if delete(m.terms, domain); term != (evacuation.Term{}) {
		m.terms[domain] = term
	}
}

func (m *Manifest) undo(domain string) {
	if m.automatic != domain {
		m.evacuated = sets.List(sets.New(m.evacuated...).Delete(domain))
		delete(m.terms, domain)
	}
}

// keeps reports whether a domain is evacuated, with its workers kept.
func (m Manifest) keeps(domain string) bool {
	return slices.Contains(m.evacuated, domain) && !m.terms[domain].GiveUpWorkers
}

// holds reports whether an entry may stay although its pool has left its domain.
func (m Manifest) holds(domain string) bool {
	return m.keeps(domain) || m.terms[domain].Due(time.Now())
}

// followController brings the manifest up to date with the evacuations that the controller has begun or ended, and checks that it could.
func (w *World) followController(before *clusterv1.Cluster) {
	for _, domain := range evacuation.Ended(w.stored, before) {
		if w.manifest.placement.OnDomainFailure.Action != api.Evacuate || len(w.manifest.evacuated) > 0 || w.disconnected || w.answers(domain) {
			w.failf("faultline evacuates %s", domain)
		}
		w.manifest.evacuated, w.manifest.automatic = []string{domain}, domain
	}
	for _, domain := range evacuation.Ended(before, w.stored) {
		if !w.manifest.terms[domain].Due(time.Now()) && w.manifest.automatic != domain {
			w.failf("the evacuation of %s has ended before its time", domain)
		}
		if w.health[domain] == dead && slices.ContainsFunc(entries.Of(w.stored), func(e entries.Entry) bool {
			return entries.Pool(e) != "" && e.FailureDomain == domain && entries.SizeOf(e, nil).Bounds.Min > 0
		}) {
			w.failf("the evacuation of %s has ended while that is dead", domain)
		}
		w.manifest = w.manifest.clone()
		if w.manifest.automatic == domain {
			w.manifest.automatic = ""
		}
		w.manifest.undo(domain)
	}
}

// checkKept fails a write that takes Machines from a kept domain, if their pool has left it and still answers for them.
func (w *World) checkKept(before *clusterv1.Cluster) {
	if before == nil || w.unadmitted || len(w.manifest.evacuated) == 0 {
		return
	}
	now := entries.ByName(entries.Of(w.stored))
	for _, was := range entries.Of(before) {
		d, p := w.deployment(was.Name), w.manifest.pool(entries.Pool(was))
		if d == nil || d.deleting() || p == nil || !w.manifest.keeps(was.FailureDomain) {
			continue
		}
		had := min(d.count(alive...), allowedBy(was, d))
		if entries.ReplacementOf(was).Machine != "" {
			had = min(had, wantedBy(was, d)) // the replacement is cancelled, or ends
		}
		if e, stays := now[was.Name]; had > 0 && (!stays || entries.IsLeaving(e) && allowedBy(e, d) < had) {
			w.failf("%s loses Machines while %s is kept", was.Name, was.FailureDomain)
		}
	}
}

// checkExpired is for a World in which every domain works. Only a Machine that nothing will make again may hold an evacuation up.
func (w *World) checkExpired() {
	for _, domain := range w.manifest.terms.Due(time.Now()) {
		neverReturns := slices.ContainsFunc(w.deployments, func(d *deployment) bool {
			there := d.filter(func(m *machine) bool { return m.state == available && m.set.build.domain == domain })
			return d.domain() == domain && int32(len(there)) < d.replicas()
		})
		if !neverReturns && !strings.Contains(w.Status(), "does not end until this is mended") {
			w.failf("the evacuation of %s has not ended:\n%s", domain, w.Status())
		}
	}
}
