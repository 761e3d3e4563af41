package evacuation

import (
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/words"
)

// maxEndings bounds the annotation while no controller runs.
const maxEndings = 10

// Ending is a write that has ended evacuations. It is stored until the controller has made an Event of it: only admission knows
// who has removed an annotation, and only the controller knows that the write was stored.
type Ending struct {
	Domains []string `json:"domains"`
	// By names the writer, in words.
	By string    `json:"by"`
	At time.Time `json:"at"`
}

func (e Ending) String() string { return e.By + " ends the evacuation of " + words.List(e.Domains) }

// Endings returns those that are yet to be announced.
func Endings(cluster *clusterv1.Cluster) []Ending {
	endings, _ := marks.ReadJSON[[]Ending](cluster.Annotations, marks.Ended)
	return endings
}

// Ended lists the domains that are evacuated before a write and not after it.
func Ended(before, after *clusterv1.Cluster) []string {
	remaining := Domains(after)
	return slices.DeleteFunc(Domains(before), func(domain string) bool { return slices.Contains(remaining, domain) })
}

// Record adds an Ending to a Cluster's.
func (e Ending) Record(cluster *clusterv1.Cluster) {
	e.At = e.At.UTC().Truncate(time.Second)
	endings := append(Endings(cluster), e)
	marks.Set(cluster, marks.Ended, marks.JSON(endings[max(0, len(endings)-maxEndings):]))
}

// Returning lists the domains whose evacuation has ended, and that are yet to prove healthy.
func Returning(cluster *clusterv1.Cluster) []string {
	return placement.ParseEvacuation(cluster.Annotations[marks.Returning])
}
