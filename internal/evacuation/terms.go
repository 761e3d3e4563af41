// Package evacuation reads and writes what a Cluster's annotations hold of its evacuations: the domains,
// the terms that the user has given each, and who has ended one.
package evacuation

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/strict"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// maxReason leaves room for the rest of an Event's message.
const maxReason = 256

// Term is what the user has said of one evacuation.
type Term struct {
	// Until is when the evacuation is to end by itself. It is zero for one that lasts.
	Until  time.Time `json:"until,omitzero"`
	Reason string    `json:"reason,omitempty"`
	// Keep says that the domain's Machines stay beside their replacements.
	Keep bool `json:"keep,omitempty"`
}

// Due reports whether the evacuation's time is over.
func (t Term) Due(now time.Time) bool { return !t.Until.IsZero() && !now.Before(t.Until) }

// Terms are by domain.
type Terms map[string]Term

// Domains returns a Cluster's evacuated domains, sorted.
func Domains(cluster *clusterv1.Cluster) []string {
	return placement.ParseEvacuation(cluster.Annotations[api.EvacuateAnnotation])
}

// Read returns the terms of a Cluster's evacuated domains. Where they cannot be read, it also returns terms that delete nothing.
func Read(cluster *clusterv1.Cluster) (Terms, field.ErrorList) {
	text := cluster.Annotations[marks.Terms]
	if text == "" {
		return Terms{}, nil
	}
	given, errs := parse(text)
	terms := Terms{}
	for _, domain := range Domains(cluster) {
		if len(errs) > 0 {
			terms[domain] = Term{Keep: true}
		} else if given[domain] != (Term{}) {
			terms[domain] = given[domain]
		}
	}
	return terms, errs
}

func parse(text string) (Terms, field.ErrorList) {
	path := field.NewPath("metadata", "annotations").Key(marks.Terms)
	raw, errs := strict.Decode[map[string]json.RawMessage]([]byte(text), path, refusal.EvacuationTerms)
	terms := Terms{}
	for domain, data := range raw {
		term, problems := strict.Decode[Term](data, path.Key(domain), refusal.EvacuationTerms)
		if terms[domain], errs = term, append(errs, problems...); utf8.RuneCountInString(term.Reason) > maxReason {
			errs = append(errs, refusal.EvacuationTerms.Forbidden(path.Key(domain).Child("reason"), "it has more than %d characters; shorten it", maxReason))
		}
	}
	return terms, errs
}

// TermsOf is Read for a Cluster that has been admitted.
func TermsOf(cluster *clusterv1.Cluster) Terms {
	terms, _ := Read(cluster)
	return terms
}

// Where lists the domains whose terms match, sorted.
func (t Terms) Where(match func(Term) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(domain string) bool { return !match(t[domain]) })
}

// Kept lists the domains whose Machines stay.
func (t Terms) Kept() []string { return t.Where(func(term Term) bool { return term.Keep }) }

// Due lists the domains whose time is over.
func (t Terms) Due(now time.Time) []string {
	return t.Where(func(term Term) bool { return term.Due(now) })
}

func (t Terms) String() string {
	text, _ := json.Marshal(t) // this fails only for a year that has no four digits, which no duration reaches
	return string(text)
}

// Prune removes from a Cluster the terms of domains that are not evacuated. It leaves the text alone if there are none such.
func Prune(cluster *clusterv1.Cluster) {
	text, has := cluster.Annotations[marks.Terms]
	if !has {
		return
	}
	given, _ := parse(text)
	switch terms, errs := Read(cluster); {
	case len(terms) == 0:
		delete(cluster.Annotations, marks.Terms)
	case len(errs) == 0 && len(terms) < len(given):
		cluster.Annotations[marks.Terms] = terms.String()
	}
}

// SetDomains writes a Cluster's list of evacuated domains.
func SetDomains(cluster *clusterv1.Cluster, domains []string) {
	if delete(cluster.Annotations, api.EvacuateAnnotation); len(domains) > 0 {
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, api.EvacuateAnnotation, strings.Join(domains, ","))
	}
}
