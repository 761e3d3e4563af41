package review

import (
	"context"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/patches"
)

// Samples show how the machines of each group are made in each domain.
type Samples struct {
	Read []patches.Sample
	// Unread lists the groups of which one could not be read.
	Unread []string
}

// ControlPlaneGroup is the Group of the control plane's samples.
const ControlPlaneGroup = "the control plane"

// GroupOf returns the Group of an entry's sample. Hand-written entries of one class are taken to stand in for each other.
func GroupOf(e entries.Entry) string {
	if pool := entries.Pool(e); pool != "" {
		return "the pool " + pool
	}
	return "the MachineDeployment class " + e.Class
}

// readSamples reads each member's infrastructure machine, and the oldest of each entry, where their kind can be tied to one place.
func readSamples(ctx context.Context, r kube.Reader, s *cluster.State) (samples Samples) {
	read := func(group string, m *clusterv1.Machine) {
		kind := cluster.TemplateKindOf(m)
		if m.Spec.FailureDomain == "" || !m.DeletionTimestamp.IsZero() || !patches.HasPins(kind) {
			return
		}
		sample := patches.Sample{Group: group, Domain: m.Spec.FailureDomain, Kind: kind}
		if spec, err := r.InfrastructureSpec(ctx, m); err == nil && utiljson.Unmarshal(spec, &sample.Spec) == nil {
			samples.Read = append(samples.Read, sample)
		} else if !slices.Contains(samples.Unread, group) {
			samples.Unread = append(samples.Unread, group)
		}
	}
	for _, m := range s.Live.Members() {
		read(ControlPlaneGroup, m)
	}
	for _, e := range s.Entries() {
		if machines := s.Live.MachinesOf(e.Name); len(machines) > 0 {
			read(GroupOf(e), machines[0])
		}
	}
	return samples
}
