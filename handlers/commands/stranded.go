package commands

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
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
	// notes gets the answer.
	notes *[]status.Note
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
			for _, domain := range q.domains {
				*q.notes = append(*q.notes, strandedIn(ctx, connect, q.state, domain)...)
			}
			return nil
		})
	}
	_ = group.Wait() // a failure is a note
}

func strandedIn(ctx context.Context, connect workload.Connect, s *cluster.State, domain string) []status.Note {
	nodes := s.Live.NodesWhere(func(m *clusterv1.Machine) bool { return m.Spec.FailureDomain == domain })
	if len(nodes) == 0 {
		return nil
	}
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
