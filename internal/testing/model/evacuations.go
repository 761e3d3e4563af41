package model

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/evacuation"
)

// evacuate leaves a domain's terms as they are, unless there are words.
func (m *Manifest) evacuate(domain string, words []string) {
	if m.evacuated = sets.List(sets.New(m.evacuated...).Insert(domain)); len(words) == 0 {
		return
	}
	var term evacuation.Term
	for _, word := range words {
		if seconds, timed := strings.CutPrefix(word, "for="); timed {
			term.Until = time.Now().UTC().Add(time.Duration(number(seconds)) * time.Second)
		}
		term.Keep = term.Keep || word == "keep"
	}
	if m.terms == nil {
		m.terms = evacuation.Terms{}
	}
	if delete(m.terms, domain); term != (evacuation.Term{}) {
		m.terms[domain] = term
	}
}

func (m *Manifest) undo(domain string) {
	m.evacuated = sets.List(sets.New(m.evacuated...).Delete(domain))
	delete(m.terms, domain)
}

// holds reports whether an entry may stay although its pool has left its domain.
func (m Manifest) holds(domain string) bool {
	return m.terms[domain].Keep || m.terms[domain].Due(time.Now())
}

// followExpiry takes the evacuations that the controller has ended out of the manifest, and checks that they could end.
func (w *World) followExpiry(before *clusterv1.Cluster) {
	for _, domain := range evacuation.Ended(before, w.stored) {
		if !w.manifest.terms[domain].Due(time.Now()) {
			w.failf("the evacuation of %s has ended before its time", domain)
		}
		if w.health[domain] == dead && slices.ContainsFunc(entries.Of(w.stored), func(e entries.Entry) bool {
			return entries.Pool(e) != "" && e.FailureDomain == domain && entries.SizeOf(e, nil).Bounds.Min > 0
		}) {
			w.failf("the evacuation of %s has ended while that is dead", domain)
		}
		w.manifest = w.manifest.clone()
		w.manifest.undo(domain)
	}
}

// checkKept fails a write that takes Machines from a kept domain, if their pool has left it and still answers for them.
func (w *World) checkKept(before *clusterv1.Cluster) {
	if before == nil || w.unadmitted || len(w.manifest.terms) == 0 {
		return
	}
	now := entries.ByName(entries.Of(w.stored))
	for _, was := range entries.Of(before) {
		d, p := w.deployment(was.Name), w.manifest.pool(entries.Pool(was))
		if d == nil || d.deleting() || p == nil || !w.manifest.terms[was.FailureDomain].Keep {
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
		hopeless := slices.ContainsFunc(w.deployments, func(d *deployment) bool {
			there := d.filter(func(m *machine) bool { return m.state == available && m.set.build.domain == domain })
			return d.domain() == domain && int32(len(there)) < d.replicas()
		})
		if !hopeless && !strings.Contains(w.Status(), "does not end until this is mended") {
			w.failf("the evacuation of %s has not ended:\n%s", domain, w.Status())
		}
	}
}
