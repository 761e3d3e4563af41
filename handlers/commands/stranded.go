package commands

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/workload"
)

const (
	// strandedTimeout bounds the looks into all the workload clusters of one command. It is often run when some of them are down.
	strandedTimeout    = 30 * time.Second
	maxConcurrentLooks = 32
)

// stranding is the question of what cannot leave some domains of one Cluster.
type stranding struct {
	state   *cluster.State
	domains []string
	// alsoSilent adds the Nodes in other domains that have stopped answering.
	alsoSilent bool
	// notes gets the answer.
	notes *[]status.Note
}

func (q stranding) covers(m *clusterv1.Machine) bool {
	return m.Status.NodeRef.IsDefined() && slices.Contains(q.domains, m.Spec.FailureDomain) || q.alsoSilent && cluster.IsSilent(m)
}

// searched lists the domains that have a Node to look at.
func (q stranding) searched() []string {
	domains := sets.New[string]()
	for i := range q.state.Live.Machines {
		if m := &q.state.Live.Machines[i]; m.Spec.FailureDomain != "" && q.covers(m) {
			domains.Insert(m.Spec.FailureDomain)
		}
	}
	return sets.List(domains)
}

// findStranded looks into the workload clusters with the user's own credentials.
func findStranded(ctx context.Context, management client.Reader, questions ...stranding) {
	ctx, cancel := context.WithTimeout(ctx, strandedTimeout)
	defer cancel()
	connect := workload.Direct(management)
	var group errgroup.Group
	group.SetLimit(maxConcurrentLooks)
	for _, q := range questions {
		group.Go(func() error {
			for _, domain := range q.searched() {
				*q.notes = append(*q.notes, q.strandedIn(ctx, connect, domain)...)
			}
			return nil
		})
	}
	_ = group.Wait() // a failure is a note
}

func (q stranding) strandedIn(ctx context.Context, connect workload.Connect, domain string) []status.Note {
	s := q.state
	nodes := s.Live.NodesWhere(func(m *clusterv1.Machine) bool { return m.Spec.FailureDomain == domain && q.covers(m) })
	var findings []workload.Finding
	c, err := connect(ctx, client.ObjectKeyFromObject(s.Cluster))
	if err == nil {
		findings, err = workload.Stranded(ctx, c, nodes)
	}
	if err != nil {
		return []status.Note{status.StrandedNotKnown(domain, workload.WhyUnseen(err))}
	}
	return status.StrandedNotes(s, domain, findings)
}
