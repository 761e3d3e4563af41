package evacuation

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/marks"
)

// Writer says what a write means by leaving an evacuation out.
type Writer int

const (
	// Manifest knows nothing of the evacuations that were made by hand.
	Manifest Writer = iota
	// Hand edits the stored Cluster, and so means what it removes.
	Hand
	// Command is faultline's own. It may write the terms alone, so that a manifest's field manager goes on owning the list of domains.
	Command
)

// WriterOf goes by a write's field manager. A program that names none is taken to patch what it means.
func WriterOf(manager string) Writer {
	switch {
	case manager == marks.Evacuator:
		return Command
	case manager == "" || marks.IsByHand(manager):
		return Hand
	}
	return Manifest
}

// Overwrites reports whether a write replaces all of a Cluster's annotations, as kubectl replace does. So does Cluster API, which removes
// what its cache shows as the last one with "annotations: null". An edit of single annotations would leave the format's version.
func Overwrites(cluster *clusterv1.Cluster) bool {
	return !metav1.HasAnnotation(cluster.ObjectMeta, marks.Format)
}

// Merge returns the evacuations that there are after a write, and the domains of those that go on although it leaves them out.
func (w Writer) Merge(cluster *clusterv1.Cluster, stored Terms) (terms Terms, carried []string) {
	terms = TermsOf(cluster)
	given, errs := parse(cluster.Annotations[marks.Terms])
	if w == Command && len(errs) == 0 {
		maps.DeleteFunc(terms, func(domain string, term Term) bool { return stored[domain].By != ByManifest && term.By == ByManifest })
		for _, domain := range given.Where(func(term Term) bool { return term.By == ByHand }) {
			terms[domain] = given[domain]
		}
		return terms, nil
	}
	for domain, term := range terms {
		was, existed := stored[domain]
		switch {
		case existed && w == Manifest && was.By != ByManifest && term.By == ByManifest:
			term = was // the manifest has terms for other domains
		case existed:
			term.By = was.By
		case w != Manifest:
			term.By = ByHand
		}
		terms[domain] = term
	}
	for _, domain := range slices.Sorted(maps.Keys(stored)) {
		if _, stays := terms[domain]; !stays && !w.meansToEnd(stored[domain], cluster) {
			terms[domain], carried = stored[domain], append(carried, domain)
		}
	}
	return terms, carried
}

// meansToEnd reports whether a write that leaves a stored evacuation out does so on purpose.
func (w Writer) meansToEnd(stored Term, cluster *clusterv1.Cluster) bool {
	if w == Manifest {
		return stored.By == ByManifest
	}
	return !Overwrites(cluster)
}
