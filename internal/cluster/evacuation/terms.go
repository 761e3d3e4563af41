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
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/strict"
	"github.com/capi-faultline/faultline/pkg/api"
)

// maxReason leaves room for the rest of an Event's message.
const maxReason = 256

// Term is what the user has said of one evacuation. Its fields are sorted, so that it is stored as the same text that a migration gives.
type Term struct {
	By Origin `json:"by,omitempty"`
	// Drain says that the Pods are evicted from the domain's workers.
	Drain bool `json:"drain,omitempty"`
	// GiveUpWorkers says that the domain's workers are deleted. Otherwise they stay beside their replacements.
	GiveUpWorkers bool `json:"giveUpWorkers,omitempty"`
	// KeepControlPlane says that the control plane's Machines stay too.
	KeepControlPlane bool   `json:"keepControlPlane,omitempty"`
	Reason           string `json:"reason,omitempty"`
	// Until is when the evacuation is to end by itself. It is zero for one that lasts.
	Until time.Time `json:"until,omitzero"`
}

// Origin says who has begun an evacuation, and so who may end it.
type Origin string

const (
	// ByManifest ends when a manifest drops it, or as ByHand does.
	ByManifest Origin = ""
	// ByHand ends only by the command, or by an edit of the annotation.
	ByHand Origin = "hand"
	// ByFaultline is ByHand, and also ends once the domain has recovered.
	ByFaultline Origin = "faultline"
)

// Due reports whether the evacuation is to end as soon as its domain works.
func (t Term) Due(now time.Time) bool {
	return t.By == ByFaultline || !t.Until.IsZero() && !now.Before(t.Until)
}

// Terms has an item for each evacuated domain.
type Terms map[string]Term

// Domains returns a Cluster's evacuated domains, sorted.
func Domains(cluster *clusterv1.Cluster) []string {
	return placement.ParseEvacuation(cluster.Annotations[api.EvacuateAnnotation])
}

// Read returns the terms of a Cluster's evacuated domains. Where they cannot be read, it also returns terms that delete nothing.
func Read(cluster *clusterv1.Cluster) (Terms, field.ErrorList) {
	given, errs := parse(cluster.Annotations[marks.Terms])
	terms := Terms{}
	for _, domain := range Domains(cluster) {
		terms[domain] = given[domain]
		if len(errs) > 0 {
			terms[domain] = Term{KeepControlPlane: true, By: ByHand}
		}
	}
	return terms, errs
}

func parse(text string) (Terms, field.ErrorList) {
	if text == "" {
		return Terms{}, nil
	}
	path := field.NewPath("metadata", "annotations").Key(marks.Terms)
	raw, errs := strict.Decode[map[string]json.RawMessage]([]byte(text), path, refusal.EvacuationTerms)
	terms := Terms{}
	for domain, data := range raw {
		term, problems := strict.Decode[Term](data, path.Key(domain), refusal.EvacuationTerms)
		terms[domain], errs = term, append(errs, problems...)
		if utf8.RuneCountInString(term.Reason) > maxReason {
			errs = append(errs, refusal.EvacuationTerms.Forbidden(path.Key(domain).Child("reason"), "it has more than %d characters; shorten it", maxReason))
		}
		if !slices.Contains([]Origin{ByManifest, ByHand, ByFaultline}, term.By) {
			errs = append(errs, refusal.EvacuationTerms.Invalid(path.Key(domain).Child("by"), string(term.By), "faultline records this itself; remove it"))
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

// KeepingWorkers lists the evacuated domains whose workers stay.
func (t Terms) KeepingWorkers() []string {
	return t.Where(func(term Term) bool { return !term.GiveUpWorkers })
}

// KeepsWorkers reports whether a domain is one of those.
func (t Terms) KeepsWorkers(domain string) bool {
	term, evacuated := t[domain]
	return evacuated && !term.GiveUpWorkers
}

// Due lists the domains whose evacuation is to end as soon as they work.
func (t Terms) Due(now time.Time) []string {
	return t.Where(func(term Term) bool { return term.Due(now) })
}

// String leaves out the domains that have only the defaults.
func (t Terms) String() string {
	given := maps.Clone(t)
	maps.DeleteFunc(given, func(_ string, term Term) bool { return term == Term{} })
	return marks.JSON(given)
}

// Store makes these a Cluster's evacuations. It leaves an annotation's text alone where that says the same already.
func (t Terms) Store(cluster *clusterv1.Cluster) {
	if domains := slices.Sorted(maps.Keys(t)); !slices.Equal(domains, Domains(cluster)) {
		SetDomains(cluster, domains)
	}
	switch given, errs := parse(cluster.Annotations[marks.Terms]); {
	case len(t) == 0 || t.String() == "{}":
		delete(cluster.Annotations, marks.Terms)
	case len(errs) == 0 && given.String() != t.String():
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, marks.Terms, t.String())
	}
}

// SetDomains writes a Cluster's list of evacuated domains.
func SetDomains(cluster *clusterv1.Cluster, domains []string) {
	marks.Set(cluster, api.EvacuateAnnotation, strings.Join(domains, ","))
}
